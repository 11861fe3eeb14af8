"""What make repeats after a change. Its recipes are printed, and not run."""

import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
STAMPS = (".venv/installed", "node_modules/.installed", ".venv/built")
STEPS = {"python": "--requirement", "node": "npm ci", "build": "--editable"}


@pytest.fixture
def built(tmp_path):
    """A checkout whose stamps are a second newer than its sources."""
    shutil.copy(ROOT / "Makefile", tmp_path)
    sources = "pyproject.toml package.json package-lock.json tsconfig.json requirements/dev.txt"
    for name in (*sources.split(), "js/store.ts", "schema/plugin.json", "src/cli.py", *STAMPS):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for path in tmp_path.rglob("*"):
        age = 2 if path.relative_to(tmp_path).as_posix() in STAMPS else 1
        os.utime(path, (age, age))
    return tmp_path


def steps_before_lab(folder):
    command, environment = ["make", "--dry-run", "lab"], os.environ | {"MAKEFLAGS": ""}
    plan = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    return [step for step, mark in STEPS.items() if mark in plan]


@pytest.mark.parametrize(
    ("changed", "steps"),
    [
        ("src/cli.py", []),
        ("requirements/dev.txt", ["python", "build"]),
        ("package-lock.json", ["node", "build"]),
        *((name, ["build"]) for name in ("js/store.ts", "schema/plugin.json", "tsconfig.json")),
        *((name, ["build"]) for name in ("package.json", "pyproject.toml")),
    ],
)
def test_a_change_repeats_only_the_steps_that_depend_on_it(changed, steps, built):
    (built / changed).touch()
    assert steps_before_lab(built) == steps


def test_a_deleted_source_is_a_change(built):
    (built / "js/store.ts").unlink()
    assert steps_before_lab(built) == ["build"]


def test_the_npm_install_of_a_wheels_build_leaves_the_lock_file_alone(tmp_path):
    hatch = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]
    npm = hatch["build"]["targets"]["wheel"]["hooks"]["jupyter-builder"]["build-kwargs"]["npm"]
    (tmp_path / "package.json").write_text(json.dumps({"name": "empty"}))
    subprocess.run(["npm", "install", "--offline"], cwd=tmp_path, check=True)
    os.utime(lock := tmp_path / "package-lock.json", (1, 1))
    subprocess.run([*npm, "install", "--offline"], cwd=tmp_path, check=True)
    assert lock.stat().st_mtime == 1
