"""When to send: the wait before a retry, and the rate that a server will bear."""

import time
from collections import deque
from collections.abc import Mapping


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asked us to wait."""
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            if 0 <= (seconds := float(headers.get(name, "")) * unit) < float("inf"):
                return seconds
        except ValueError:
            pass
    try:
        return max(0, parsedate_to_datetime(headers.get("retry-after")).timestamp() - time.time())  # type: ignore[arg-type]
    except (ValueError, TypeError, OverflowError):
        return None


def backoff(retry: int) -> float:
    """Half a second, doubling to five, cut at random so that workers fall out of step."""
    import random

    return float(min(0.5 * 2 ** min(retry - 1, 4), 5) * random.uniform(0.75, 1))


class Pacer:
    """Spaces out the requests of all workers once a server has answered 429.

    The first refusal sets the rate to what was just accepted, and it climbs quickly from there.
    After the next, which shows where the limit is, it steps back a little and creeps up.
    """

    def __init__(self, ceiling: float | None = None) -> None:
        self._ceiling = ceiling or float("inf")
        self._rate = self._ceiling  # requests a second
        self._growth = 0.0
        self._next = 0.0
        self._slowed_at = float("-inf")
        self._accepted: deque[float] = deque(maxlen=1000)

    def wait(self, now: float) -> float:
        """The seconds until a request may go. At 0 the turn is taken."""
        if now < self._next:
            return self._next - now
        # A turn taken a little late must not delay the next, or the rate would sag.
        self._next = max(self._next, now - 0.25 / self._rate) + 1 / self._rate
        return 0

    def accepted(self, now: float) -> None:
        self._accepted.append(now)
        self._rate = min(self._rate * (1 + self._growth), self._ceiling)

    def refused(self, sent: float, now: float) -> None:
        if sent <= self._slowed_at:  # it was already on its way
            return
        recent = sum(now - at <= 1 for at in self._accepted)
        if self._growth:
            self._rate, self._growth = max(min(self._rate * 0.93, recent + 2), 0.5), 0.002
        else:
            self._rate, self._growth = min(max(recent, 4), self._ceiling), 0.02
        self._slowed_at = now

    def flowing(self, since: float) -> bool:
        """Whether any request has been accepted since then."""
        return bool(self._accepted) and self._accepted[-1] >= since
