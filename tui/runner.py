"""The workbench's calls: the one place where runs start, stop and land. No widgets."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..core.backends import Backend
from ..core.engine import Job, Judgment, Replay, Run, Work
from ..core.errors import CardtuneError
from ..core.states import State


@dataclass(frozen=True)
class _Flight:
    run: Run
    pending: set[str]
    landed: asyncio.Event = field(default_factory=asyncio.Event)


class Runner:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.armed = False
        """Whether the user has asked for a replay, and so for calls to a remote backend."""
        self.halt: CardtuneError | None = None
        """What stopped the last run."""
        self.download: tuple[int, int] | None = None
        self.calls = 0
        self.cost = 0.0
        self._on_change = on_change
        self._flights: list[_Flight] = []
        self._judged: list[State] = []

    @property
    def runs(self) -> list[Run]:
        """Those that are still sending."""
        return [flight.run for flight in self._flights if not flight.run.stopped]

    @property
    def replays(self) -> list[Replay]:
        """All that may yet receive an answer, a stopped run's included."""
        return [flight.run.replay for flight in self._flights]

    async def run(self, work: Sequence[Work]) -> bool:
        """Ask, and return when the last call has landed: True unless it was stopped.

        Each backend works through its own share in turn, beside the others.
        """
        flights = [self._plan(replay, jobs) for replay, jobs in work if jobs]
        self._flights += flights
        self.halt = None
        self._on_change()

        async def fly(backend: Backend) -> None:
            for flight in flights:
                if flight.run.replay.backend is backend and not flight.run.stopped:
                    try:
                        await flight.run.finish()
                    except CardtuneError as error:
                        self.halt, self.armed = error, False
                        return

        try:
            await asyncio.gather(*map(fly, {flight.run.replay.backend for flight in flights}))
        finally:
            self.download = None
            for flight in flights:
                self._flights.remove(flight)
                flight.landed.set()
        return not any(flight.run.stopped for flight in flights)

    def stop(self, *, disarm: bool = False) -> None:
        """Send no more. Calls in flight still land."""
        self.armed = self.armed and not disarm
        for run in self.runs:
            run.stop()

    async def drain(self, replays: Sequence[Replay]) -> None:
        """Wait for stopped runs that ask what these do, so that nothing is paid for twice."""
        asks = {ask for replay in replays for ask in replay.asks.values()}
        for flight in list(self._flights):
            if flight.run.stopped and asks.intersection(flight.run.replay.asks.values()):
                await flight.landed.wait()

    def is_running(self, replay: Replay) -> bool:
        return any(run.replay is replay for run in self.runs)

    def is_pending(self, state: State, replay: Replay) -> bool:
        flights = (f for f in self._flights if f.run.replay is replay and not f.run.stopped)
        return any(state.key in flight.pending for flight in flights)

    def take_judged(self) -> list[State]:
        """The states that have been judged since this was last called."""
        judged, self._judged = self._judged, []
        return judged

    def _plan(self, replay: Replay, jobs: Sequence[Job]) -> _Flight:
        pending = {job.state.key for job in jobs}

        def landed(judgment: Judgment) -> None:
            self.download = None
            self.calls += 0 if replay.backend.fake else len(judgment.calls)
            self.cost += sum(call.cost or 0 for call in judgment.calls)
            self._judged.append(judgment.state)
            pending.discard(judgment.state.key)
            self._on_change()

        def downloading(done: int, total: int) -> None:
            self.download = done, total
            self._on_change()

        return _Flight(Run(replay, jobs, landed, downloading), pending)
