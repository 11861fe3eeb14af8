import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Kernels and other child processes test this checkout too.
os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent / "src")
# A shell starts a background job with SIGINT ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Two host devices, so that JAX arrays can be sharded.
os.environ.setdefault("XLA_FLAGS", "--xla_force_host_platform_device_count=2")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """A real IPython shell in this process, with the extension loaded."""
    from tests.support.shell import Shell

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.chdir(tmp_path)
    with Shell() as running:
        yield running


@pytest.fixture
def panel(shell):
    """The kernel's side of a panel that is subscribed to `shell`."""
    from tests.support.shell import Panel

    opened = Panel(shell.ns)
    yield opened
    opened.session.close()
