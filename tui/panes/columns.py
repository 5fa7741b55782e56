"""The results table's columns: what each says about a state, and which of them fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from rich.cells import cell_len

from ...core.cards import Question
from ...core.states import State
from ...core.tuning import Tuning
from ..session import Session
from ..tones import Tone
from ..words import answer_name, certainty, one_line, option_name
from .shown import shown

Cell: TypeAlias = tuple[str, Tone] | tuple[str, Tone, str]
"""Its text, its tone and, perhaps, a tail that stays when the text is cut."""

GAP = 2
_SAMPLED = 200  # ids that decide their column's width


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    cell: Callable[[State], Cell]
    sort: str = ""
    question: str = ""
    spare: int = 0
    """When the table is narrow, the highest goes first. 0 always stays."""


def columns_of(session: Session, tuning: Tuning, active: Question, width: int) -> list[Column]:
    states, questions = tuning.results.states, tuning.card.questions
    longest_id = max((cell_len(one_line(state.id)) for state in states[:_SAMPLED]), default=0)
    columns = [
        Column("", 1, partial(_mark, session, tuning), "wrong first"),
        Column("state", min(max(longest_id, 5), max(width // 4, 12)), _id, "id"),
    ]
    for place, question in enumerate(questions):
        size = max(_option_width(question) + 7, min(cell_len(question.name), 16), 10)
        answer = partial(_answer, session, tuning, question)
        distance = abs(place - questions.index(active))
        columns.append(Column(question.name, size, answer, "answer", question.name, distance))
        if question is active:
            label = partial(_label, tuning, question)
            columns.append(Column("label", max(_option_width(question), 7), label, "label"))
    if tuning.card.scored:
        columns.append(Column("score", 5, partial(_score, tuning), "score"))
    if tuning.results.conditions:
        columns.append(Column("pass", 4, partial(_passed, tuning)))
    columns.append(Column("change", 7, partial(_change, tuning), "changes first"))
    return _fitted(columns, Column("text", 0, partial(_text, tuning), "as listed"), width)


def _fitted(columns: list[Column], last: Column, width: int) -> list[Column]:
    def room(kept: Sequence[Column]) -> int:
        return width - sum(column.width + GAP for column in kept)

    while room(columns) < -GAP and (least := max(columns, key=lambda c: c.spare)).spare:
        columns.remove(least)
    return [*columns, replace(last, width=room(columns))] if room(columns) > 5 else columns


def _option_width(question: Question) -> int:
    widths = (cell_len(option_name(question, option)) for option in question.options)
    return min(max(widths, default=10), 14)


def _id(state: State) -> Cell:
    return one_line(state.id), "plain"


def _mark(session: Session, tuning: Tuning, state: State) -> Cell:
    outcome = tuning.results.outcomes[state.id]
    if session.is_pending(state, tuning.replay):
        return "…", "muted"
    if outcome.failed:
        return "!", "warn"
    if outcome.wrong:
        return "✗", "bad"
    return "✓" if outcome.right and not outcome.unanswered else "", "good"


def _answer(session: Session, tuning: Tuning, question: Question, state: State) -> Cell:
    now = shown(session, tuning, state, question.name)
    if now.answer is None:
        return "not asked" if now.kind == "unasked" else now.kind, now.tone
    name, figure = answer_name(question, now.answer), certainty(now.answer)
    if now.kind == "fake":
        return name, now.tone, "fake"
    if now.revision:
        return name, now.tone, f"rev {now.revision}"
    wrong = "✗ " if now.right is False and len(tuning.card.questions) > 1 else ""
    return name, now.tone, wrong + ("" if figure is None else f"{figure:.2f}")


def _label(tuning: Tuning, question: Question, state: State) -> Cell:
    if label := tuning.labels.of(state, question.name):
        return option_name(question, label), "plain"
    return ("? stale", "warn") if state.id in tuning.labels.stale else ("", "muted")


def _score(tuning: Tuning, state: State) -> Cell:
    outcome = tuning.results.outcomes[state.id]
    return (f"{outcome.score:.2f}", "plain") if outcome.scored else ("-", "muted")


def _passed(tuning: Tuning, state: State) -> Cell:
    outcome = tuning.results.outcomes[state.id]
    return ("pass", "accent") if outcome.passed else ("fail" * outcome.refused, "muted")


def _change(tuning: Tuning, state: State) -> Cell:
    outcome = tuning.results.outcomes[state.id]
    if outcome.broken:
        return "broken", "bad"
    return ("fixed", "good") if outcome.fixed else ("changed" * outcome.changed, "muted")


def _text(tuning: Tuning, state: State) -> Cell:
    return "✎ " * (state.id in tuning.labels.notes) + one_line(state.text), "muted"
