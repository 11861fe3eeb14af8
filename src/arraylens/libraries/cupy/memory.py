"""The figures of CuPy's default memory pool, which it keeps on the host."""

from collections.abc import Iterator

import cupy

from arraylens.core.allocation import Pool

_TRIM = "import cupy\ncupy.get_default_memory_pool().free_all_blocks()"


def pools() -> Iterator[Pool]:
    """The pool of the current device alone, since a switch to another may create a context."""
    try:
        if not cupy.cuda.driver.ctxGetCurrent():
            return
    except cupy.cuda.driver.CUDADriverError:  # CUDA has not started
        return
    pool, index = cupy.get_default_memory_pool(), cupy.cuda.runtime.getDevice()
    if reserved := pool.total_bytes():
        total = cupy.cuda.runtime.getDeviceProperties(index)["totalGlobalMem"]
        yield Pool(f"cuda:{index}", pool.used_bytes(), reserved, total, _TRIM)
