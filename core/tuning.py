"""A card with its states, labels, answers and baseline, as they stand at one moment.

The workbench and `check` both start from here, so they cannot disagree.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

from .backends import Backend, Choice, backend_for, preview_backend
from .cards import Card
from .conditions import Condition, check_conditions
from .engine import Job, Replay
from .errors import InputError, Unconfigured
from .history import History, Revision
from .results import Results
from .states import Columns, State, StateSet, find_states, read_states
from .states.labels import Labels
from .states.labels_file import LabelsFile, labels_path, read_labels_file


@dataclass(frozen=True)
class Setup:
    """What the user asked for, apart from the card."""

    states: Path | None = None
    labels: Path | None = None
    columns: Columns = field(default_factory=Columns)
    choice: Choice = field(default_factory=Choice)
    conditions: tuple[Condition, ...] = ()

    def states_path(self, card: Path) -> Path | None:
        return self.states or find_states(card)

    def labels_path(self, card: Path) -> Path:
        return self.labels or labels_path(card)

    def read_states(self, card: Card) -> StateSet:
        path = self.states_path(card.path)
        return read_states(path, replace(self.columns, data=card.fields)) if path else StateSet()


@dataclass(frozen=True)
class Tuning:
    found: StateSet
    results: Results
    history: History
    revision: Revision
    baseline: Revision | None
    unconfigured: Unconfigured | None
    """Why nothing can be sent yet. Kept answers are still there to see."""
    bad_conditions: InputError | None
    """Why the conditions do not fit the card, which may be halfway through a renaming."""

    @property
    def replay(self) -> Replay:
        return self.results.replay

    @property
    def card(self) -> Card:
        return self.replay.card

    @property
    def backend(self) -> Backend:
        return self.replay.backend

    @property
    def labels(self) -> Labels:
        return self.results.labels

    def missing(self, selected: State | None = None) -> list[Job]:
        return self.replay.missing(self.results.asking_order(selected))

    def finish(self) -> None:
        """Once every state has been tried, this revision can be the next one's baseline."""
        total = self.results.total
        if total.unanswered == total.failed < len(self.results.states):
            self.history.finished(self.revision, self.replay)


def load_tuning(
    card: Card,
    found: StateSet,
    setup: Setup,
    history: History,
    *,
    replay: Replay | None = None,
    labels_file: LabelsFile | None = None,
) -> Tuning:
    """Record the card as a revision, and gather what is kept. It makes no call.

    A `replay` or `labels_file` from an earlier load is used again, to save reading it.
    """
    revision = history.record(card)
    unconfigured = None
    try:
        backend = backend_for(card, setup.choice)
    except Unconfigured as error:
        backend, unconfigured = preview_backend(card, setup.choice), error
    bad_conditions = None
    try:
        check_conditions(setup.conditions, card)
    except InputError as error:
        bad_conditions = error
    labels = Labels(card, found.states, read_labels_file(setup.labels_path(card.path), labels_file))
    baseline = history.baseline(revision, setup.choice)
    results = Results(
        found.states,
        labels,
        replay or Replay(card, backend, history.store),
        history.replay(baseline, setup.choice) if baseline else None,
        () if bad_conditions else setup.conditions,
    )
    tuning = Tuning(found, results, history, revision, baseline, unconfigured, bad_conditions)
    tuning.finish()
    return tuning
