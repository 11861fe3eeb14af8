"""Real JupyterLab in Chromium, on the wheel as installed outside the checkout."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.lab import PATIENCE, new_lab
from tests.browser.server import chromium, install, serve

expect.set_options(timeout=PATIENCE)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
            # One worker builds the wheel and runs the server.
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped:
        report.outcome, report.longrepr = "failed", "A browser test may not be skipped."
    return report


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """A folder into which this checkout is installed."""
    target = tmp_path_factory.mktemp("prefix")
    install(target)
    return target


@pytest.fixture(scope="session")
def server(prefix, tmp_path_factory):
    with serve(prefix, tmp_path_factory.mktemp("jupyter")) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def lab(server, browser):
    """A page on the server. `lab.open()` gives a new notebook with the sidebar showing."""
    with new_lab(browser, server) as opened:
        yield opened
    shutil.rmtree(server.settings / "arraylens", ignore_errors=True)
    assert opened.errors == []
