"""Parse in worker processes: they use the other cores, and can be stopped when a page hangs."""

from importlib import import_module
from typing import Any

import anyio
import anyio.to_process

from kcdwatch import limits
from kcdwatch.errors import PermanentFetchError, TransientFetchError
from kcdwatch.io.processes import enable_safe_path

# Each holds about 80 MB, and two parse pages faster than rate-limited fetching supplies them.
WORKER_COUNT = 2
# Storing a result blocks the event loop, so it waits until the worker has its next document.
DISPATCH_DELAY_SECONDS = 0.004


class ParserPool:
    def __init__(self) -> None:
        self.semaphore = anyio.Semaphore(WORKER_COUNT)
        enable_safe_path()

    async def run(self, module: str, function: str, *arguments: object) -> Any:
        """Call a function of `kcdwatch.ingest`. Named, so that only workers load its libraries."""
        result = await self._run_in_worker(module, function, *arguments)
        await anyio.sleep(DISPATCH_DELAY_SECONDS)
        return result

    async def _run_in_worker(self, module: str, function: str, *arguments: object) -> Any:
        async with self.semaphore:
            try:
                with anyio.fail_after(limits.PARSE_TIMEOUT_SECONDS):
                    return await anyio.to_process.run_sync(
                        _call_parser, module, function, *arguments, cancellable=True
                    )
            except TimeoutError as error:
                raise TransientFetchError(
                    f"not parsed in {limits.PARSE_TIMEOUT_SECONDS} seconds"
                ) from error
            except anyio.BrokenWorkerProcess as error:
                raise TransientFetchError("the parser stopped") from error


def _call_parser(module: str, function: str, *arguments: object) -> Any:
    parse = getattr(import_module(f"kcdwatch.ingest.{module}"), function)
    try:
        return parse(*arguments)
    except PermanentFetchError:
        raise
    except Exception as error:  # One document must not stop the run.
        raise PermanentFetchError(f"could not be parsed: {error!r:.200}") from None
