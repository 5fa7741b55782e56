"""A state, and a set of them as read from disk."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from ..base import limits
from ..base.errors import InputError
from ..base.text import compact, digest, utf16_length
from .tool_result import ToolResult, as_text

Content: TypeAlias = str | dict[str, Any] | list[Any]

THIN = 300
"""Under this many characters, a judge seldom has enough to go on."""
ONLY_QUESTION = ""
"""The key of a row's label that names no question."""
NOTHING: Mapping[str, Any] = MappingProxyType({})

ordered_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode
"""The text that an object's or a list's hash is taken over."""


@dataclass(frozen=True, slots=True)
class State:
    """One input to judge. Make one with `State.of`."""

    id: str
    content: Content
    hash: str
    """What a label is tied to. The order of an object's keys does not change it."""
    key: str
    """What an answer is tied to. Whatever changes the request changes it."""
    labels: Mapping[str, object]
    """The row's own labels, as written there."""
    path: Path | None
    line: int | None
    """None for a state that is a whole file."""
    origin: ToolResult | None = None
    """Set where the state is an agent's tool result."""
    former_hashes: tuple[str, ...] = field(default=(), kw_only=True, repr=False, compare=False)
    """The hashes that a labels file knows its row by, from when the row had other columns."""
    split_hash: str | None = field(default=None, kw_only=True, repr=False, compare=False)
    """What places it in or out of a holdout, if that is not `hash`."""
    meta: Mapping[str, object] = field(default_factory=lambda: NOTHING)
    """The row's columns that are not sent, apart from its id and labels."""

    @classmethod
    def of(
        cls,
        content: Content,
        id: str | None = None,
        *,
        labels: Mapping[str, object] = NOTHING,
        path: Path | None = None,
        line: int | None = None,
        meta: Mapping[str, object] = NOTHING,
    ) -> "State":
        """A state of this text, JSON object or list. Its id is its hash unless one is given."""
        if isinstance(content, str):
            text = content
            hashed = key = digest(text)
        else:
            text = compact(content)
            hashed, key = digest(ordered_json(content)), json_key(text)
        if len(text) > limits.STATE_BYTES // 4 and _size(text) > limits.STATE_BYTES:
            cause = f"the state is over the limit of {limits.STATE_BYTES // limits.MIB} MiB"
            raise InputError(cause, "Cut it down", path, line)
        return cls(id or hashed, content, hashed, key, labels, path, line, meta=meta)

    @property
    def text(self) -> str:
        """The content as prose: an object's fields or a list's items, one after another."""
        if isinstance(self.content, str):
            return self.content
        if isinstance(self.content, list):
            return "\n".join(map(as_text, self.content))
        fields = {k: as_text(v) for k, v in self.content.items()}
        if len(fields) == 1:
            return next(iter(fields.values()))
        return "\n".join(f"{name}: {value}" for name, value in fields.items())

    @property
    def lost(self) -> bool:
        """Its text could not be rebuilt, so it is shown and never judged."""
        return self.origin is not None and self.origin.result is None

    @property
    def thin(self) -> bool:
        return len(text := self.text) < THIN and utf16_length(text) < THIN


@dataclass(frozen=True)
class StateSet:
    """What folders and tables held. One bad row does not hide the rest."""

    states: list[State] = field(default_factory=list)
    unreadable: list[InputError] = field(default_factory=list)
    """Rows and files that could not be made into states."""
    warnings: list[InputError] = field(default_factory=list)
    sources: dict[Path, int] = field(default_factory=dict)
    """Each file or folder that was asked for, with its count of states."""
    columns: list[str] = field(default_factory=list)
    """The names that any row has, and the paths named by an option that lead somewhere."""
    is_partial: bool = False
    """Whether these are only the first rows of a long table."""


class Columns(NamedTuple):  # not a dataclass: it is hashed once for every row
    """How to read a table. A name may be a dotted path into a row."""

    state: tuple[str, ...] = ()
    """One name makes that column the state; several make an object of them."""
    label: str | None = None
    id: str | None = None
    skip: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    """The names of the columns, for a file that gives none."""
    rows: str | None = None
    """Where the rows are in a JSON file, or the sheet of a workbook."""
    encoding: str | None = None
    data: tuple[str, ...] = ()
    """Fields that the card's template names, which are data whatever they are called."""
    may_lack_label: bool = False
    """Whether `label` was chosen for another table, so that this one may be unlabelled."""

    @property
    def named(self) -> tuple[str, ...]:
        """The columns that options name, each of which some row must have."""
        label = None if self.may_lack_label else self.label
        return tuple(filter(None, (*self.state, label, self.id, *self.skip)))


class NeedsOption(InputError):
    """A file that can be read once `option`, a field of Columns, is given."""

    option = ""
    choices: Sequence[str] = ()
    """The values that it could have, where the file shows them."""

    def of(self, option: str, choices: Sequence[str] = ()) -> "NeedsOption":
        self.option, self.choices = option, choices
        return self


def json_key(text: str) -> str:
    """The key of the object or list that is written as `text`."""
    return "o" + digest(text)


def check_count(states: int, path: Path | None) -> None:
    if states > limits.STATES:
        raise InputError(f"there are over {limits.STATES:,} states", "Split them up", path)


def check_unpacked(size: int, path: Path) -> None:
    if size > limits.UNPACKED_BYTES:
        cause = f"the file unpacks past the limit of {limits.UNPACKED_BYTES // limits.MIB:,} MiB"
        raise InputError(cause, "Split it up, or drop the columns that are not needed", path)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))
