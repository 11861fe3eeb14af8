"""Real JupyterLab in Chromium, on the wheel as installed outside the checkout."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.lab import Lab, Server

ROOT = Path(__file__).parent.parent.parent
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}

expect.set_options(timeout=45_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "server" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
            # One worker builds the wheel and runs the server.
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """A folder into which this checkout is installed."""
    target = tmp_path_factory.mktemp("prefix")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--ignore-installed", "--prefix", target, ROOT], check=True)
    return target


@pytest.fixture(scope="session")
def server(prefix, tmp_path_factory):
    home, root = tmp_path_factory.mktemp("jupyter"), tmp_path_factory.mktemp("notebooks")
    for name, values in SETTINGS.items():
        path = home / "settings" / f"{name.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    environment = os.environ | {
        "PYTHONPATH": sysconfig.get_path("purelib", "venv", {"base": str(prefix)}),
        "JUPYTER_PATH": str(prefix / "share" / "jupyter"),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "JUPYTER_TOKEN": secrets.token_hex(16),
        "IPYTHONDIR": str(home / "ipython"),
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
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
        yield Server(
            url, environment["JUPYTER_TOKEN"], root, home / "data" / "kernels", home / "settings"
        )
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="session")
def browser():
    path = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    with sync_playwright() as playwright:
        # With no path this is Playwright's own download. A missing browser fails, and never skips.
        launched = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def lab(server, browser):
    """A page on the server. `lab.open()` gives a new notebook with the sidebar showing."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 860}, permissions=["clipboard-read", "clipboard-write"]
    )
    context.set_default_timeout(45_000)
    opened = Lab(context.new_page(), server)
    yield opened
    opened.shut_down_kernels()
    shutil.rmtree(server.settings / "arraylens", ignore_errors=True)
    context.close()
    assert opened.errors == []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped:
        report.outcome, report.longrepr = "failed", "A browser test may not be skipped."
    return report
