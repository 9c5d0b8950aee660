"""A Dask cluster, behind the same executor interface as local processes."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from ipocast.core.catalog import PACKAGE
from ipocast.core.errors import InputError
from ipocast.core.files import digest_files
from ipocast.training.pool import settle

CONNECT_SECONDS = 10
# Dask waits for ever on a cluster that has lost all its workers.
DESERTED_SECONDS = 30


@contextmanager
def open_cluster(scheduler: str) -> Iterator[Executor]:
    client = _connect(scheduler)
    finished, deserted = threading.Event(), threading.Event()
    threading.Thread(target=_watch, args=(client, finished, deserted), daemon=True).start()
    try:
        _check_workers(client, scheduler)
        client.register_worker_callbacks(settle)
        yield client.get_executor(pure=False)
    except BaseException as error:
        lost = deserted.is_set() or type(error).__module__.startswith(("distributed", "concurrent"))
        if not lost:
            raise
        raise InputError(
            f"the Dask cluster at {scheduler} lost its workers or its scheduler. Finished fits "
            "are kept: start it again, and run `dvc repro`"
        ) from error
    finally:
        finished.set()
        client.close()


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client

        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except ImportError as error:
        raise InputError("a scheduler needs Dask: install ipocast's `cluster` extra") from error
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}") from error


def _check_workers(client: Any, scheduler: str) -> None:
    try:
        client.wait_for_workers(1, CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(f"the Dask scheduler at {scheduler} has no workers") from None
    if max(client.nthreads().values()) > 1:
        # Fits that share a process share PyTorch's random numbers, and would not be repeatable.
        raise InputError(
            "start each Dask worker with `--nthreads 1`, and use `--nworkers` for more"
        )
    if strangers := [name for name, code in client.run(_code).items() if code != _code()]:
        raise InputError(f"the Dask worker at {strangers[0]} has another version of ipocast")


def _code() -> str:
    return digest_files(*sorted(PACKAGE.rglob("*.py")))


def _watch(client: Any, finished: threading.Event, deserted: threading.Event) -> None:
    """Close the client, which cancels its fits, once no worker has been there for a while."""
    idle = 0
    while not finished.wait(1):
        try:
            idle = 0 if client.nthreads() else idle + 1
        except (OSError, AttributeError):
            idle = DESERTED_SECONDS
        if idle >= DESERTED_SECONDS:
            deserted.set()
            client.close()
            return
