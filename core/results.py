"""States, labels and answers, joined: what is right, and what an edit fixed or broke."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .answers import Answer
from .engine import Replay
from .states import State
from .states.labels import Labels


class Outcome(NamedTuple):
    """How one state, or all of them together, came out."""

    right: int = 0
    """This and the next count answers; the rest count states."""
    wrong: int = 0
    fixed: int = 0
    broken: int = 0
    changed: int = 0
    """An answer differs from the baseline's, with or without a label."""
    failed: int = 0
    unanswered: int = 0
    unlabelled: int = 0


class Results:
    """Kept up to date a state at a time, so that a total costs nothing however many there are."""

    def __init__(
        self, states: Sequence[State], labels: Labels, replay: Replay, baseline: Replay | None
    ) -> None:
        self.states = states
        self.labels = labels
        self.replay = replay
        self.baseline = baseline
        self.questions = replay.card.questions
        self._shared: dict[tuple[int, ...], Outcome] = {}
        self._columns = [
            (
                labels.values[question.name],
                replay.kept[question.name].newest,
                baseline.kept[question.name].newest if self._comparable(question.name) else {},  # type: ignore[union-attr]
            )
            for question in self.questions
        ]
        self.outcomes = {state.id: self._outcome(state) for state in states}
        self._tally = Counter(self.outcomes.values())
        self._twins = _twins(states)
        labels.on_change = self.update

    @property
    def total(self) -> Outcome:
        weighted = ([n * times for n in outcome] for outcome, times in self._tally.items())
        return Outcome(*map(sum, zip(*weighted, strict=True)))

    def update(self, states: Iterable[State]) -> None:
        """Take in these states' new answers or labels."""
        for given in states:
            for state in self._twins.get(given.key, (given,)):
                if state.id in self.outcomes:
                    self._tally[self.outcomes[state.id]] -= 1
                    self.outcomes[state.id] = outcome = self._outcome(state)
                    self._tally[outcome] += 1

    def having(self, what: str) -> list[State]:
        """The states whose outcome counts something under this name, such as `broken`."""
        index = Outcome._fields.index(what)
        return [state for state in self.states if self.outcomes[state.id][index]]

    def is_right(self, state: State, question: str) -> bool | None:
        """None where there is nothing to compare, or the answer is fake."""
        answer, label = self.replay.answer(state, question), self.labels.of(state, question)
        if answer is None or answer.value is None or label is None or self.replay.backend.fake:
            return None
        return answer.value == label

    def pairs(self, question: str, replay: Replay | None = None) -> Iterator[tuple[str, Answer]]:
        """The label and the answer of each state that has both."""
        replay = replay or self.replay
        if replay.backend.fake or question not in replay.kept:
            return
        labels, answers = self.labels.values[question], replay.kept[question].newest
        for state in self.states:
            label, answer = labels.get(state.id), answers.get(state.key)
            if label is not None and answer is not None and answer.value is not None:
                yield label, answer

    def before(self, state: State, question: str) -> Answer | None:
        """The baseline's answer."""
        return self.baseline.answer(state, question) if self.baseline else None

    def asking_order(self, selected: State | None = None) -> list[State]:
        """The selected state, those last wrong, those near the line, then the rest."""

        def urgency(state: State) -> tuple[bool, bool, float]:
            wrong, margin = False, 1.0
            for labels, _, before in self._columns:
                if answer := before.get(state.key):
                    wrong = wrong or labels.get(state.id, answer.value) != answer.value
                    margin = min(margin, answer.margin)
            return selected is None or state.id != selected.id, not wrong, margin

        return sorted(self.states, key=urgency)

    def _comparable(self, name: str) -> bool:
        """A level means something else once there are more or fewer of them."""
        now = self.replay.card.question(name)
        then = self.baseline.card.question(name) if self.baseline else None
        if now is None or then is None or now.type != then.type:
            return False
        return now.type != "score" or now.options == then.options

    def _outcome(self, state: State) -> Outcome:
        right = wrong = fixed = broken = changed = unanswered = unlabelled = 0
        real = not self.replay.backend.fake
        for labels, answers, earlier in self._columns:
            label, answer = labels.get(state.id), answers.get(state.key)
            unlabelled |= label is None
            if answer is None:
                unanswered = 1
            elif real and answer.value is not None:
                right += answer.value == label
                wrong += label is not None and answer.value != label
                before = earlier.get(state.key)
                if before and before.value is not None and before.value != answer.value:
                    changed = 1
                    fixed |= answer.value == label
                    broken |= before.value == label
        failed = unanswered and state.key in self.replay.failures
        # A state with one answer fixed and another broken needs a look, so it counts as broken.
        counts = right, wrong, fixed and not broken, broken, changed, failed, unanswered, unlabelled
        if counts not in self._shared:
            self._shared[counts] = Outcome(*map(int, counts))
        return self._shared[counts]


def _twins(states: Sequence[State]) -> dict[str, list[State]]:
    """States with the same content share their answers."""
    twins: dict[str, list[State]] = {}
    repeated = {key for key, times in Counter(s.key for s in states).items() if times > 1}
    for state in states if repeated else ():
        if state.key in repeated:
            twins.setdefault(state.key, []).append(state)
    return twins
