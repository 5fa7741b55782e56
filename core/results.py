"""States, labels and answers, joined: what is right, and what an edit fixed or broke."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .answers import Answer, Pair
from .cards import Question
from .conditions import Condition, lines_of
from .engine import Replay
from .scores import row_score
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
    passed: int = 0
    refused: int = 0
    """Answered, and a condition does not hold."""
    unread: int = 0
    """The model replied, and no verdict could be read."""
    scored: int = 0
    score: float = 0


class _Column(NamedTuple):
    labels: Mapping[str, str]
    answers: Mapping[str, Answer]
    before: Mapping[str, Answer]
    line: float | None


class Results:
    """Kept up to date a state at a time, so that a total costs nothing however many there are."""

    def __init__(
        self,
        states: Sequence[State],
        labels: Labels,
        replay: Replay,
        baseline: Replay | None,
        conditions: Sequence[Condition] = (),
    ) -> None:
        self.states = states
        self.labels = labels
        self.replay = replay
        self.baseline = baseline
        self.conditions = conditions
        self.lines = lines_of(conditions, replay.card)
        self.questions = replay.card.questions
        self._shared: dict[tuple[float, ...], Outcome] = {}
        self._columns = {
            q.name: _Column(
                labels.values[q.name],
                replay.kept[q.name].newest,
                baseline.kept[q.name].newest if baseline and _comparable(q, baseline) else {},
                self.lines.get(q.name),
            )
            for q in self.questions
        }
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

    def answer(self, state: State, question: str, replay: Replay | None = None) -> Answer | None:
        """With a noul's yes or no decided by the line in force."""
        answer = (replay or self.replay).answer(state, question)
        return answer and answer.at(self.lines.get(question))

    def before(self, state: State, question: str) -> Answer | None:
        """The baseline's answer."""
        column = self._columns[question]
        answer = column.before.get(state.key)
        return answer and answer.at(column.line)

    def is_right(self, state: State, question: str) -> bool | None:
        """None where there is nothing to compare, or the answer is fake."""
        answer, label = self.answer(state, question), self.labels.of(state, question)
        if answer is None or answer.value is None or label is None or self.replay.backend.fake:
            return None
        return answer.value == label

    def pairs(self, question: str, replay: Replay | None = None) -> list[Pair]:
        """The label and the answer of each state that has both. All measures start here."""
        replay = replay or self.replay
        if replay.backend.fake or question not in replay.kept:
            return []
        labels, answers = self.labels.values[question], replay.kept[question].newest
        line = self.lines.get(question)
        return [
            (label, answer if line is None else answer.at(line))
            for state in self.states
            if (label := labels.get(state.id)) is not None
            and (answer := answers.get(state.key)) is not None
            and answer.value is not None
        ]

    def asking_order(self, selected: State | None = None) -> list[State]:
        """The selected state, those last wrong, those near the line, then the rest."""

        def urgency(state: State) -> tuple[bool, bool, float]:
            wrong, margin = False, 1.0
            for labels, _, before, line in self._columns.values():
                if answer := before.get(state.key):
                    value = answer.value_at(line)
                    wrong = wrong or labels.get(state.id, value) != value
                    margin = min(margin, answer.margin(line))
            return selected is None or state.id != selected.id, not wrong, margin

        return sorted(self.states, key=urgency)

    def _outcome(self, state: State) -> Outcome:
        right = wrong = fixed = broken = changed = unanswered = unlabelled = unread = 0
        real = not self.replay.backend.fake
        for labels, answers, earlier, line in self._columns.values():
            label, answer = labels.get(state.id), answers.get(state.key)
            unlabelled |= label is None
            if answer is None:
                unanswered = 1
            elif (value := answer.value_at(line)) is None:
                unread = 1
            elif real:
                right += value == label
                wrong += label is not None and value != label
                before = earlier.get(state.key)
                if before and (was := before.value_at(line)) is not None and was != value:
                    changed = 1
                    fixed |= value == label
                    broken |= was == label
        failed = unanswered and state.key in self.replay.failures
        passed = refused = False
        if self.conditions and not unanswered:
            passed = all(c.holds(self.replay.answer(state, c.question)) for c in self.conditions)
            refused = not passed
        # A state with one answer fixed and another broken needs a look, so it counts as broken.
        fixed = fixed and not broken
        card = self.replay.card
        score = (
            row_score(card, self.replay.judgment(state).answers) if real and card.scored else None
        )
        counts = (
            *(right, wrong, fixed, broken, changed, failed, unanswered, unlabelled),
            *(passed, refused, unread, score is not None, score or 0),
        )
        if counts not in self._shared:
            self._shared[counts] = Outcome._make(n + 0 for n in counts)  # True becomes 1
        return self._shared[counts]


def _comparable(now: Question, baseline: Replay) -> bool:
    """A level means something else once there are more or fewer of them."""
    then = baseline.card.question(now.name)
    if then is None or now.type != then.type:
        return False
    return now.type != "score" or now.options == then.options


def _twins(states: Sequence[State]) -> dict[str, list[State]]:
    """States with the same content share their answers."""
    twins: dict[str, list[State]] = {}
    repeated = {key for key, times in Counter(s.key for s in states).items() if times > 1}
    for state in states if repeated else ():
        if state.key in repeated:
            twins.setdefault(state.key, []).append(state)
    return twins
