"""Where fits run. Each gets one thread, so the number of workers never changes a result."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

# A worker holds its own PyTorch, at about 600 MB.
MOST_WORKERS = 8


@contextmanager
def open_pool(workers: int | None, scheduler: str | None = None) -> Iterator[Executor]:
    """A Dask scheduler's workers; or local ones, as many as asked for or one for each core."""
    settle()
    if scheduler:
        from ipocast.training.cluster import open_cluster

        with open_cluster(scheduler) as cluster:
            yield cluster
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = workers or min(cores or 1, MOST_WORKERS)
    pool: Executor = (
        ThreadPoolExecutor(1, initializer=settle)
        if workers == 1
        else ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def settle() -> None:
    """Make this process single-threaded, and keep libraries' advice off the terminal."""
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    threadpool_limits(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)


def _start_worker() -> None:
    settle()
    gc.set_threshold(100_000, 20, 20)  # as in the command itself, for quick imports
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    # A parent that is killed outright cannot shut its pool down.
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
