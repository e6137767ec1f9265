"""Run a function in worker processes."""

import logging
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from threading import Thread


def enable_safe_path() -> None:
    """Keep new workers from importing a file such as "queue.py" from the working directory."""
    os.environ["PYTHONSAFEPATH"] = "1"


def map_in_processes[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], worker_count: int
) -> Iterator[Result]:
    """Yield `function(item)` in the order of `items`, with only a few items in memory."""
    enable_safe_path()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(worker_count, context, _initialize_worker) as pool:
        futures: deque[Future[Result]] = deque()
        for item in items:
            futures.append(pool.submit(function, item))
            if len(futures) > worker_count + 1:
                yield futures.popleft().result()
        yield from (future.result() for future in futures)


def _initialize_worker() -> None:
    # Only the parent handles Ctrl-C and prints messages.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()
    logging.captureWarnings(True)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """The worker of a killed parent would otherwise keep its memory indefinitely."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
