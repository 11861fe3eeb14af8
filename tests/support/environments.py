"""A second Python environment, made from links to what is installed in this one."""

import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = Path(__file__).parent.parent.parent / "pyproject.toml"


def with_only_the_dependencies(folder):
    """The Python of a new environment that has what arraylens requires, and no extras."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    wanted, seen = tomllib.loads(PROJECT.read_text())["project"]["dependencies"], set()
    while wanted:
        requirement = Requirement(wanted.pop())
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and requirement.name not in seen:
            seen.add(requirement.name)
            found = metadata.distribution(requirement.name)
            wanted += found.requires or ()
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(found.locate_file(top))
    return str(folder / "bin" / "python")
