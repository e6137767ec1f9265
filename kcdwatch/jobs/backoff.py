"""When to retry a feed or page."""

from datetime import datetime, timedelta

from kcdwatch.types import get_utc_now

# This many consecutive transient failures are retried on the next run.
IMMEDIATE_RETRY_COUNT = 3
INITIAL_BACKOFF = timedelta(minutes=10)
# A feed drops items within hours, so its backoff stays short.
MAX_FEED_BACKOFF = timedelta(hours=1)
MAX_PAGE_BACKOFF = timedelta(hours=12)
MAX_PAGE_ATTEMPTS = 10
PAGE_RETRY_TIMEOUT = timedelta(days=7)
# The delay after each provisional result, such as a 403 or a developing story.
PROVISIONAL_DELAYS = tuple(timedelta(hours=hours) for hours in (0, 1, 5, 18, 24))
PROVISIONAL_TIMEOUT = timedelta(days=2)
MAX_PAGE_DELAY = max(MAX_PAGE_BACKOFF, *PROVISIONAL_DELAYS)


def compute_backoff(failure_count: int, max_backoff: timedelta) -> timedelta:
    if failure_count <= IMMEDIATE_RETRY_COUNT:
        return timedelta()
    exponent = min(failure_count - IMMEDIATE_RETRY_COUNT - 1, 10)
    return min(INITIAL_BACKOFF * 2**exponent, max_backoff)


def compute_page_delay(
    attempt_count: int, first_seen: datetime, *, is_transient: bool
) -> timedelta | None:
    """Return the delay until the next attempt, or None once attempts and time are both used up.

    `is_transient` selects the schedule of timeouts and 5xx, else that of provisional results.
    """
    # A wrong clock may have put `first_seen` in the future.
    age = abs(get_utc_now() - first_seen)
    if is_transient:
        is_exhausted = attempt_count >= MAX_PAGE_ATTEMPTS and age > PAGE_RETRY_TIMEOUT
        return None if is_exhausted else compute_backoff(attempt_count, MAX_PAGE_BACKOFF)
    if attempt_count >= len(PROVISIONAL_DELAYS) and age >= PROVISIONAL_TIMEOUT:
        return None
    return PROVISIONAL_DELAYS[min(attempt_count, len(PROVISIONAL_DELAYS)) - 1]
