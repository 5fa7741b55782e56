"""Any number of folders and tables, as one set of states."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...base.errors import InputError
from ..model import Columns, StateSet
from .folder import Memos, read_folder
from .join import join
from .table import NO_CLUES, Clues, read_table, require_columns


def read_sources(
    paths: Sequence[Path], columns: Columns, clues: Clues = NO_CLUES, memos: Memos | None = None
) -> StateSet:
    """Raises InputError for a source that cannot be read, or a named column that none has."""
    has_table = not all(map(os.path.isdir, paths))
    # Beside a table, a folder is where we keep pasted states, and we write UTF-8.
    for_folders = columns._replace(encoding=None) if has_table else columns

    def read(path: Path) -> StateSet:
        if os.path.isdir(path):
            return read_folder(path, for_folders, clues, memos)
        return read_table(path, columns, clues)

    found = join((path, read(path)) for path in paths)
    place = paths[0] if len(paths) == 1 else None
    require_columns(columns.named, found.columns, place)
    if columns.may_lack_label and not any(state.labels for state in found.states):
        found.warnings.append(InputError(f"no row has a label in `{columns.label}`", path=place))
    return found
