"""Lets this Python's environment also import what is installed for the Python given."""

import subprocess
import sys
import sysconfig
from pathlib import Path

ASK = "import sysconfig; print(sysconfig.get_path('purelib'))"

below = subprocess.check_output([sys.argv[1], "-c", ASK], text=True).strip()
Path(sysconfig.get_path("purelib"), "below.pth").write_text(
    f"import site; site.addsitedir({below!r})\n"
)
