"""Scans that run on Dask's schedulers."""

import threading
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from arraylens import scan
from arraylens.core.job import finish
from arraylens.features.values.grid import Plane, outline, sheet
from arraylens.features.values.stats import scanning
from tests.features.values.oracle import check

WORKER_BYTES = 400 * 2**20

DENSE = 1e12 + np.arange(120.0).reshape(4, 5, 6)
DENSE[1, 4, 5] = DENSE[2, 0, 0] = np.nan
DENSE[3, 3, 3] = np.inf


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("scheduler", ["threads", "synchronous"])
def test_chunks_join_to_the_statistics_of_the_whole(scheduler):
    lazy = da.from_array(DENSE, chunks=(3, 2, 4))
    with dask.config.set(scheduler=scheduler):
        check(scan(lazy), DENSE)
        check(scan(lazy[0].sum()), DENSE[0].sum())
        check(scan(lazy[:0]), DENSE[:0])
        check(scan(da.ma.masked_less(lazy, 1e12 + 9)), DENSE, DENSE < 1e12 + 9)
        flat = da.from_array(DENSE.ravel(), 7)
        check(scan(flat[~(flat < 1e12 + 30)]), DENSE.ravel()[30:])


def test_a_frame_is_computed_once_for_all_its_columns():
    frame = pd.DataFrame({"x": DENSE.ravel(), "n": np.arange(120), "s": ["a", None] * 60})
    computed = []
    lazy = dd.from_pandas(frame, npartitions=5)
    lazy = lazy.map_partitions(lambda part: computed.append(1) or part, meta=lazy._meta)
    stats = scan(lazy)
    assert (len(computed), stats.shape, stats["s"].missing_count) == (5, (120, 3), 60)
    check(stats["x"], frame["x"])
    assert stats["n"].narrowest.name == "int8"
    check(scan(lazy[lazy.n > 50]["x"]), frame["x"][51:])


def test_closing_a_scan_stops_its_tasks():
    started, go_on = [], threading.Event()

    def slow(chunk):
        started.append(1)
        go_on.wait(60)
        return chunk

    with dask.config.set(scheduler="synchronous"):
        job = scanning(da.ones(100, chunks=1).map_blocks(slow, meta=np.empty(0)))
        until(lambda: next(job) is not None and started)
    job.close()
    go_on.set()
    until(lambda: all(thread.name != "arraylens-dask" for thread in threading.enumerate()))
    assert len(started) == 1


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            memory_limit=WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def test_a_cluster_scans_more_than_its_workers_hold(client):
    size, workers = 2**28, set(client.nthreads())
    lazy = da.arange(size, chunks=2**21, dtype="f8")
    lazy[size - 5] = np.nan
    assert lazy.nbytes > 2 * len(workers) * WORKER_BYTES
    stats = scan(lazy)
    assert (stats.min, stats.max, stats.first_nan) == (0, size - 1, (size - 5,))
    assert stats.mean == pytest.approx(
        (size * (size - 1) // 2 - (size - 5)) / (size - 1), rel=1e-14
    )
    assert stats.std == pytest.approx(size / 12**0.5)
    assert set(client.nthreads()) == workers  # none was restarted for lack of memory
    ran = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(ran.values()) > 0


def test_a_cluster_scans_a_frame_and_keeps_what_the_user_persisted(client):
    frame = pd.DataFrame({"x": DENSE.ravel()})
    lazy = dd.from_pandas(frame, npartitions=4).persist()
    check(scan(lazy)["x"], frame["x"])
    assert finish(outline(lazy)).shape == (120, 1)
    window = finish(sheet(lazy, Plane((0, 1), (0, 0)), slice(59, 61), slice(0, 1)))
    assert (window.row_labels, window.texts) == (("59", "60"), (("nan", "nan"),))
    assert lazy["x"].isna().sum().compute() == 2


def test_a_cluster_drops_a_cancelled_scan_and_reports_a_failed_one(client):
    tasks = client.cluster.scheduler.tasks
    slow = da.ones(5000, chunks=1).map_blocks(lambda x: time.sleep(0.1) or x, meta=np.empty(0))
    job = scanning(slow)
    until(lambda: next(job) > 0)
    job.close()
    until(lambda: not tasks)
    with pytest.raises(ZeroDivisionError):
        scan(da.ones(4, chunks=1).map_blocks(lambda x: 1 // 0, meta=np.empty(0)))
