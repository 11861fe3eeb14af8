import pytest
import torch


@pytest.fixture(autouse=True, scope="package")
def _torch_warns_every_time():
    """Otherwise the first read-only array, even a pitfall's, would hide all the later ones."""
    torch.set_warn_always(True)
    yield
    torch.set_warn_always(False)
