"""Choosing a new card's columns, where the user has left that open."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...base.dotted import fold
from ...base.text import listed
from ...cards import card_name
from ...states import State, StateSet
from ...states.leaks import find_leaks
from ...states.prediction import is_short
from ...states.source import Source
from . import read_for_new, stand_in
from .questions import questions_for

_MOST_CLASSES = 20
_ROW_NUMBERS = ("", "unnamed: 0")  # as pandas saves its index


@dataclass(frozen=True)
class Chosen:
    """How to read a table, and what the user should know of the choices made for them."""

    source: Source
    notes: list[str]


def choose_columns(path: Path, source: Source) -> Chosen:
    """Take a column named as the card is for the label, leave out leaks, and name what is sent.

    With the columns named, one that is added later is not sent unseen.
    """
    found = read_for_new(path, source)
    states, columns, notes = found.states, source.columns, []
    if not (columns.label or any(state.labels for state in states)):
        classes = _classes(states)
        label = next((name for name in classes if _is_named(name, card_name(path))), None)
        if label and label not in columns.state:
            columns = columns._replace(label=label)
            states = read_for_new(path, replace(source, columns=columns)).states
        elif classes:
            notes.append(
                f"no row has a label. If they are in {' or '.join(classes[:4])}, delete the card"
                f" and give --label-column {shlex.quote(classes[0])}."
            )
    if columns.state or not _are_whole_rows(found):
        return Chosen(replace(source, columns=columns), notes)

    names = dict.fromkeys(n for s in states if isinstance(s.content, dict) for n in s.content)
    questions = questions_for(states, card_name(path), columns.label)
    card = replace(stand_in(path), questions=tuple(questions))
    left_out = [leak.column for leak in find_leaks(card, states, columns)]
    sent = tuple(n for n in names if n not in left_out and fold(n) not in _ROW_NUMBERS)
    if not sent:
        return Chosen(replace(source, columns=columns), notes)
    if left_out:
        named = listed(f"`{name}`" for name in left_out)
        notes.append(f"not sent, so as not to give the label away: {named}.")
    skip = (*columns.skip, *(name for name in left_out if name not in names))
    return Chosen(replace(source, columns=columns._replace(state=sent, skip=skip)), notes)


def _are_whole_rows(found: StateSet) -> bool:
    are_rows = all(isinstance(state.content, dict) and state.line for state in found.states)
    return are_rows and "state" not in map(fold, found.columns)


def _classes(states: Sequence[State]) -> list[str]:
    """The columns that could hold labels: a few short values, which repeat."""
    values: dict[str, set[str]] = {}
    for state in states:
        row = {**state.meta, **(state.content if isinstance(state.content, dict) else {})}
        for name, value in row.items():
            values.setdefault(name, set()).add(str(value)[:100])
    most = min(max(len(states) // 2, 2), _MOST_CLASSES)
    return [n for n, seen in values.items() if 1 < len(seen) <= most and all(map(is_short, seen))]


def _is_named(column: str, name: str) -> bool:
    """`Is Request` is named for the card `request`, too."""
    column, name = ("".join(filter(str.isalnum, fold(text))) for text in (column, name))
    return column in (name, f"is{name}")
