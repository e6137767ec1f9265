"""Exception types. The command line prints a `KcdwatchError` as one line."""

from kcdwatch.types import ArticleState


class KcdwatchError(Exception):
    """The operation failed."""

    exit_code = 1


class UsageError(KcdwatchError):
    """An option, setting or input file is invalid."""

    exit_code = 2


class PermanentFetchError(Exception):
    """Fetching one feed or page gave a definite failure. The run continues.

    `is_provisional` marks one that servers also give by mistake, such as a 404. It is retried a
    few times.
    """

    def __init__(
        self, reason: str, state: ArticleState = ArticleState.FAILED, is_provisional: bool = False
    ) -> None:
        super().__init__(reason, state, is_provisional)
        self.state = state
        self.is_provisional = is_provisional

    def __str__(self) -> str:
        return self.args[0]


class TransientFetchError(Exception):
    """Fetching one feed or page failed and can be retried later."""


class HostBackoffError(TransientFetchError):
    """The request was skipped because its host is in backoff. It counts as no attempt."""
