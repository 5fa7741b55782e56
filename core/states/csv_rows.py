"""Rows from CSV or TSV, as spreadsheets save it."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .json_rows import LONGEST_ROW, Rows, bounded_lines
from .model import Columns
from .rows import fold, roles_of

_SEPARATORS = ",;\t|"
_TOP_ROWS = 30  # a header is looked for among these


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    line: int
    """The header's; any title is above it."""
    fit: tuple[int, ...] = ()


def is_spreadsheet(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".tab")


def csv_layout(path: Path, columns: Columns) -> Layout:
    csv.field_size_limit(LONGEST_ROW)
    layout = max((_guess(path, s, columns) for s in _SEPARATORS), key=lambda guess: guess.fit)
    for name, times in Counter(fold(name) for name in layout.header if name).items():
        if times > 1:
            raise InputError(f"two columns are named `{name}`", "Rename one", path, layout.line)
    return layout


def csv_rows(path: Path, columns: Columns) -> Rows:
    layout = csv_layout(path, columns)
    separator, header = layout.separator, layout.header
    # Quotes in tab-separated text are often just text, so only CSV is held to the rules.
    for line, cells in _records(bounded_lines(path), separator, strict=separator != "\t"):
        if line <= layout.line:
            continue
        if isinstance(cells, csv.Error):
            remedy = 'Close the quote, and double any " inside a cell'
            yield line, InputError(f"the quotes do not pair up ({cells})", remedy, path, line)
        elif any(cell.strip() for cell in cells[len(header) :]):
            cause = f"the row has {len(cells)} cells and the header {len(header)}"
            remedy = f"Put quotes round any cell that holds {separator!r}"
            yield line, InputError(cause, remedy, path, line)
        elif [cell.strip() for cell in cells] != header:  # joined exports repeat it
            cells += [""] * (len(header) - len(cells))
            yield line, {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _records(
    lines: Iterable[str], separator: str, *, strict: bool
) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Each row that holds anything, with its first line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, error
        else:
            if any(cell.strip(" \t\xa0\x1a") for cell in cells):
                yield line, cells


def _guess(path: Path, separator: str, columns: Columns) -> Layout:
    top = islice(_records(bounded_lines(path), separator, strict=False), _TOP_ROWS)
    rows = [(line, cells) for line, cells in top if isinstance(cells, list)]
    if not rows:
        return Layout(separator, [], 0)
    width, regular = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0]

    def fit(cells: list[str]) -> tuple[int, int]:
        """A header has names that we know; failing that, it is the first row with several."""
        names = tuple(cell for cell in cells if cell.strip())
        return roles_of(names, columns).known, len(cells) >= width and len(names) >= min(width, 2)

    line, cells = max(rows, key=lambda row: fit(row[1]))
    evenness = regular if width > 1 and len(cells) > 1 else 0
    return Layout(separator, [cell.strip() for cell in cells], line, (fit(cells)[0], evenness))
