import pytest

from arraylens.libraries.common import duplicates, entries, reading


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Blocks of a few elements, so that small arrays cross their borders."""
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 40)
    monkeypatch.setattr(reading, "_DEVICE_BLOCK_BYTES", 56)
    monkeypatch.setattr(entries, "_BATCH", 3)
    monkeypatch.setattr(duplicates, "_HELD", 3)
    monkeypatch.setattr(duplicates, "_FAN", 3)
