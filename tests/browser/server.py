"""Starts JupyterLab on an installed copy of this checkout, and Chromium to look at it."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent.parent
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}


class Server(NamedTuple):
    url: str
    token: str
    root: Path
    kernels: Path
    settings: Path


def site_packages(prefix):
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))


def install(prefix, python=sys.executable):
    """Build this checkout's wheel, and install it under `prefix`."""
    pip = [python, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--ignore-installed", "--prefix", prefix, ROOT], check=True)


@contextlib.contextmanager
def serve(prefix, home, python=sys.executable):
    """A server on loopback that finds packages and extensions under `prefix` first."""
    root, settings = home / "notebooks", home / "settings"
    root.mkdir(parents=True)
    for name, values in SETTINGS.items():
        path = settings / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    environment = os.environ | {
        "PYTHONPATH": str(site_packages(prefix)),
        "JUPYTER_PATH": str(prefix / "share" / "jupyter"),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(settings),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "JUPYTER_TOKEN": secrets.token_hex(16),
        "IPYTHONDIR": str(home / "ipython"),
    }
    command = [python, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    command += ["--ip=127.0.0.1", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    command += ["--JupyterNotebookApp.expose_app_in_browser=True"]
    with (home / "server.log").open("w") as log:
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=log, stderr=log)
    try:
        announced = home / "runtime" / f"jpserver-{process.pid}.json"
        while not (announced.exists() and announced.stat().st_size):
            assert process.poll() is None, (home / "server.log").read_text()
            time.sleep(0.1)
        url = json.loads(announced.read_text())["url"]
        yield Server(url, environment["JUPYTER_TOKEN"], root, home / "data" / "kernels", settings)
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def chromium():
    """The browser that CHROMIUM names, or the one on PATH, or else Playwright's own."""
    found = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield browser
        browser.close()
