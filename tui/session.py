"""One open card: what is on disk, what is kept for it, and what is being asked. No widgets."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.cards import Card, missing_situation, parse_card, read_card_text
from ..core.engine import Job, Judgment, Replay, Run
from ..core.errors import CardError, CardtuneError
from ..core.history import History
from ..core.states import State, states_places
from ..core.states.labels_file import read_labels_file
from ..core.store import Store
from ..core.tuning import Setup, Tuning, load_tuning
from .commands.options import conditions_in
from .notices import thin_warning


class Session:
    def __init__(
        self, path: Path, setup: Setup, store: Store, on_change: Callable[[], None]
    ) -> None:
        self.path = path.parent.resolve() / path.name
        self.setup = setup
        self.saved = read_card_text(path)
        """The card's text on disk, when we last looked."""
        self.history = History(store, self.path, self.saved)
        if not setup.conditions:
            self.setup = replace(
                setup, conditions=conditions_in(self.history.get("conditions") or "")
            )
        self.tuning: Tuning | None = None
        """The last one that loaded."""
        self.error: CardtuneError | None = None
        """Why the files as saved do not load."""
        self.halt: CardtuneError | None = None
        """What stopped the last run."""
        self.armed = False
        """Whether the user has asked for a replay, and so for calls to a remote backend."""
        self.runs: list[Run] = []
        self.download: tuple[int, int] | None = None
        self.calls = 0
        self.cost = 0.0
        self.thin: str | None = None
        self.undo: list[Callable[[], State | None]] = []
        self.unkept_state = ""
        """Pasted and not kept, so that closing its dialog loses nothing."""
        self._on_change = on_change
        self._loading = asyncio.Lock()
        self._loaded_with: Setup | None = None
        self._states_changed = True
        self._landed: list[State] = []
        self._pending: dict[Run, set[str]] = {}

    @property
    def states_place(self) -> Path:
        """Where the states are, or where the first will go."""
        return self.setup.states_path(self.path) or states_places(self.path)[0]

    def card_files(self) -> set[Path]:
        """The files that make up the card and its labels."""
        files: list[Path | None] = [self.path, self.setup.labels_path(self.path)]
        if self.tuning:
            files.append(self.tuning.card.situation.path)
        if isinstance(self.error, CardError):
            files.append(missing_situation(self.error))
        return {form for file in files if file for form in (file.absolute(), file.resolve())}

    def states_files(self) -> set[Path]:
        """Where states are, or would be noticed."""
        places = [self.setup.states] if self.setup.states else states_places(self.path)
        return {place.resolve() for place in places}

    def is_outdated(self) -> bool:
        """Whether the situation or the labels have changed on disk, or an error may have gone."""
        if self.tuning is None or self.error:
            return True
        labels = self.tuning.labels.file
        try:
            card = parse_card(self.saved, self.path)
            return card != self.tuning.card or read_labels_file(labels.path, labels) is not labels
        except CardtuneError:
            return True

    async def load(self, *, states_changed: bool = False) -> Tuning | None:
        """Bring the tuning up to date with the disk, and return the one that it replaces.

        If that fails, the last one stays.
        """
        async with self._loading:
            self._states_changed |= states_changed
            before, setup = self.tuning, self.setup
            try:
                self.tuning, self.error = await asyncio.to_thread(self._load, setup)
            except CardtuneError as failure:
                self.error = failure
            else:
                self._loaded_with, self._states_changed = setup, False
            return before

    async def run(self, replay: Replay, jobs: Sequence[Job]) -> None:
        """Ask, and return when the last call has landed."""
        pending = {job.state.key for job in jobs}

        def landed(judgment: Judgment) -> None:
            self.download = None
            self.calls += len(judgment.calls)
            self.cost += sum(call.cost or 0 for call in judgment.calls)
            self._landed.append(judgment.state)
            pending.discard(judgment.state.key)
            self._on_change()

        def downloading(done: int, total: int) -> None:
            self.download = done, total
            self._on_change()

        run = Run(replay, jobs, landed, downloading)
        self.runs.append(run)
        self._pending[run] = pending
        self.halt = None
        self._on_change()
        try:
            await run.finish()
        except CardtuneError as error:
            self.halt, self.armed = error, False
        finally:
            self.runs = [other for other in self.runs if other is not run]
            del self._pending[run]
            self.download = None
        async with self._loading:
            self._absorb()
            if self.tuning:
                self.tuning.finish()

    def stop(self) -> None:
        for run in self.runs:
            run.stop()
        self.runs = []

    def is_pending(self, state: State, replay: Replay) -> bool:
        return any(run.replay is replay and state.key in self._pending[run] for run in self.runs)

    def absorb(self) -> None:
        """Count the answers that have landed. During a load they wait for the new tuning."""
        if not self._loading.locked():
            self._absorb()

    def _absorb(self) -> None:
        landed, self._landed = self._landed, []
        if self.tuning:
            self.tuning.results.update(landed)

    def _load(self, setup: Setup) -> tuple[Tuning, CardError | None]:
        old = self.tuning
        card, error = self._card()
        fresh_states = old is None or self._states_changed or old.card.fields != card.fields
        found = setup.read_states(card) if old is None or fresh_states else old.found
        same = (
            old
            and old.card == card
            and self._loaded_with
            and self._loaded_with.choice == setup.choice
        )
        # New states may come with answers that another process kept, so look again if we can.
        replay = old.replay if old and same and (self.runs or not fresh_states) else None
        tuning = load_tuning(
            card,
            found,
            setup,
            self.history,
            replay=replay,
            labels_file=old.labels.file if old else None,
        )
        if old and same:
            tuning.replay.failures = old.replay.failures
        if old is None:
            self.thin = thin_warning(tuning)
        return tuning, error

    def _card(self) -> tuple[Card, CardError | None]:
        """The saved card or, if that is broken, the last that was not."""
        try:
            return parse_card(self.saved, self.path), None
        except CardError as error:
            if self.tuning:
                return self.tuning.card, error
            if revisions := self.history.revisions():
                return revisions[-1].card(self.path), error
            raise
