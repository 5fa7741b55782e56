"""Rows from JSONL or a JSON array, each with the line that it starts on."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn, TypeAlias

from ..errors import InputError
from ..files import read_text, reading
from ..limits import MIB, STATE_BYTES

Rows: TypeAlias = Iterator[tuple[int, object]]
"""A row that cannot be read is yielded as its InputError."""

LONGEST_ROW = 6 * STATE_BYTES  # JSON can spend six characters on one byte
_GAP = re.compile(r"[\s,\ufeff]*")
_ARRAY_OR_INDENTED = re.compile(r"\s*(\[\s*([{\"\]]|$)|\{\s*\n)")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _missing_if_nan(constant: str) -> None:
    """Python and pandas write NaN for an empty cell."""
    if constant != "NaN":
        _refuse(constant)


_DECODER = json.JSONDecoder(parse_constant=_missing_if_nan, strict=False)


def json_rows(path: Path) -> Rows:
    """Either form is read under either name, as people mix the two up."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        head = file.read(1000)
    return _values(path) if _ARRAY_OR_INDENTED.match(head) else _lines(path)


def parse_object(text: str) -> dict[str, object] | None:
    """The JSON object that `text` is, if it is one."""
    try:
        value = json.loads(text.removeprefix("\ufeff"), parse_constant=_refuse)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def bounded_lines(path: Path) -> Iterator[str]:
    with reading(path), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_ROW), ""), 1):
            if len(line) == LONGEST_ROW:
                cause = f"the row is over the limit of {STATE_BYTES // MIB} MiB for a state"
                raise InputError(cause, "Cut it down", path, number)
            if "\0" in line:
                raise InputError("the text is not UTF-8", "Save the file as UTF-8", path)
            yield line


def _lines(path: Path) -> Rows:
    for number, line in enumerate(bounded_lines(path), 1):
        if row := line.strip(" \t\n\xa0\x1a\ufeff,"):
            try:
                yield number, _DECODER.decode(row)
            except (ValueError, RecursionError) as error:
                yield number, _fault(error, path, number, "Write one JSON object to a line")


def _values(path: Path) -> Rows:
    text = read_text(path).removeprefix("\ufeff").rstrip()
    position, line = 0, 1
    in_array = text.lstrip().startswith("[")
    end = text.index("[") + 1 if in_array else 0
    while True:
        gap = _GAP.match(text, end)
        start = gap.end() if gap else end
        line += text.count("\n", position, start)
        position = start
        if text[start : start + 2] == ("]" if in_array else ""):
            return
        try:
            row, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            remedy = "Mend it: the rows below cannot be read until then"
            yield line, _fault(error, path, getattr(error, "lineno", line), remedy)
            return
        yield line, row


def _fault(error: Exception, path: Path, line: int, remedy: str) -> InputError:
    if isinstance(error, RecursionError):
        return InputError("the JSON is nested too deeply", "Flatten it", path, line)
    return InputError(f"this is not JSON ({getattr(error, 'msg', error)})", remedy, path, line)
