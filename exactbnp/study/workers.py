"""Run a study's tasks in local processes, or on a Dask cluster. Results come in any order."""

import os
import threading
import time
import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, suppress

import joblib
import psutil

from exactbnp.arithmetic.convert import describe
from exactbnp.errors import ExactBNPError, InputError
from exactbnp.study.fits import StudyFit, Task

_CONNECT_SECONDS = 10
_CARRY_ON = "run the study again, and it carries on from the fits in its folder"


def _end_with_parent(parent: int) -> None:
    """In a worker: a killed study must not leave it behind."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            study = psutil.Process(parent)  # it tells the study from a later process with the same number
            while study.is_running() and study.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def locally(tasks: Sequence[Task], workers: int | None) -> Generator[list[StudyFit], None, None]:
    """joblib sends functions by value, so those defined in a notebook work too. One worker means no new process."""
    cores = joblib.cpu_count()
    jobs = min(workers or cores, 2 * cores, len(tasks))  # more would only take memory
    pool = joblib.Parallel(
        jobs, batch_size=1, return_as="generator_unordered", initializer=_end_with_parent, initargs=(os.getpid(),)
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")  # on Ctrl-C it advises on unused work
        try:
            yield from pool(joblib.delayed(Task.run)(task) for task in tasks)
        except BrokenExecutor as error:
            raise ExactBNPError(f"a worker process died, perhaps for lack of memory; {_CARRY_ON}") from error


def on_cluster(tasks: Sequence[Task], cluster: object) -> Generator[list[StudyFit], None, None]:
    """`cluster` is a Dask client, a cluster, or a scheduler's address."""
    try:
        import distributed
        from distributed.comm import parse_host_port
    except ImportError as error:
        raise ExactBNPError("Dask is not installed; run: pip install 'exactbnp[dask]'") from error
    with ExitStack() as stack:
        if isinstance(cluster, distributed.Client):
            client = cluster
        else:
            try:
                # A client that is given a malformed address hangs as it closes.
                if isinstance(cluster, str) and not parse_host_port(cluster)[0]:
                    raise ValueError("the address has no host")
                client = stack.enter_context(
                    distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
                )
            except (OSError, ValueError, TypeError) as error:
                raise InputError(f"cannot reach a Dask scheduler at {describe(cluster)}: {error}") from error
        futures = client.map(Task.run, list(tasks), pure=False)
        stack.callback(client.cancel, futures)
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                yield future.result()
        except (distributed.KilledWorker, CancelledError) as error:
            raise ExactBNPError(f"the Dask cluster lost its scheduler or its workers; {_CARRY_ON}") from error
