"""What the user asked for, apart from the card."""

from dataclasses import dataclass, field
from pathlib import Path

from .backends import Choice
from .cards import Card
from .conditions import Condition
from .states import Columns, State, StateSet, find_states, labels_path, read_states


@dataclass(frozen=True)
class Setup:
    states: Path | None = None
    labels: Path | None = None
    columns: Columns = field(default_factory=Columns)
    choice: Choice = field(default_factory=Choice)
    conditions: tuple[Condition, ...] = ()
    second: Choice | None = None
    repeat: int = 1
    holdout: float | None = None

    def holds_out(self, state: State) -> bool:
        """By hash, so that adding or sorting states moves none across."""
        return int(state.hash, 16) < (self.holdout or 0) * 2.0**64

    def states_path(self, card: Path) -> Path | None:
        return self.states or find_states(card)

    def labels_path(self, card: Path) -> Path:
        return self.labels or labels_path(card)

    def read_states(self, card: Card) -> StateSet:
        path = self.states_path(card.path)
        return read_states(path, self.columns._replace(data=card.fields)) if path else StateSet()
