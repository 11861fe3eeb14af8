"""The sidebar's entry point. It never moves, so that two releases can tell that they differ."""

import comm

from arraylens import __version__
from arraylens.jupyter.comm import serve
from arraylens.jupyter.protocol import TARGET


def attach() -> str:
    """Get ready for a sidebar's comm, and say which version will answer it. Idempotent."""
    comm.get_comm_manager().register_target(TARGET, serve)
    return __version__
