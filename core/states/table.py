"""A table file as states."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from .. import limits
from ..errors import InputError
from ..files import reading
from ..text import listed
from .csv_rows import csv_rows, is_spreadsheet
from .json_rows import Rows, json_rows
from .model import Columns, State, StateSet, check_count
from .rows import fold, state_of

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_table(path: Path, columns: Columns) -> StateSet:
    found = StateSet()
    first_lines: dict[str, int | None] = {}
    for line, row in _with_named_columns(table_rows(path, columns), columns, path):
        try:
            if isinstance(row, InputError):
                raise row
            state = state_of(row, columns, path, line)
        except InputError as error:
            found.unread.append(error.with_traceback(None))
            continue
        if state.id in first_lines:
            state = _told_apart(state, first_lines[state.id], found)
        first_lines[state.id] = line
        found.states.append(state)
    return found


def table_rows(path: Path, columns: Columns) -> Rows:
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError("a workbook cannot be read", "Save the sheet as CSV UTF-8", path)
    _refuse_too_many(path, columns)
    return _rows(path, columns)


def _rows(path: Path, columns: Columns) -> Rows:
    return csv_rows(path, columns) if is_spreadsheet(path) else json_rows(path)


def _refuse_too_many(path: Path, columns: Columns) -> None:
    """Count before building anything, so that the refusal is quick."""
    with reading(path), path.open("rb") as file:
        if path.stat().st_size <= 2 * limits.STATES:
            return
        blocks = iter(lambda: file.read(limits.MIB), b"")
        marks = sum(max(block.count(b"\n"), block.count(b"},")) for block in blocks)
    if marks >= limits.STATES:  # a state may take many lines, so this only raises the question
        check_count(sum(1 for _ in islice(_rows(path, columns), limits.STATES + 1)), path)


def _with_named_columns(rows: Rows, columns: Columns, path: Path) -> Iterator[tuple[int, object]]:
    """Pass rows on, and refuse a column that the user named and no row has."""
    missing = {fold(name): name for name in (columns.state, columns.label, columns.id) if name}
    seen: dict[str, None] = {}
    for line, row in rows:
        if missing and isinstance(row, dict):
            seen |= dict.fromkeys(row)
            for key in row:
                missing.pop(fold(key), None)
        yield line, row
    if missing and seen:
        cause = f"there is no column `{next(iter(missing.values()))}`"
        raise InputError(cause, f"Name one of {listed(seen, 20)}", path)


def _told_apart(state: State, first_line: int | None, found: StateSet) -> State:
    renamed = replace(state, id=f"{state.id}@{state.line}")
    if state.id != state.hash:
        cause = f"the id `{state.id}` is a duplicate of line {first_line}"
        remedy = f"Give each row its own; this one is shown as `{renamed.id}`"
        found.warnings.append(InputError(cause, remedy, state.path, state.line))
    return renamed
