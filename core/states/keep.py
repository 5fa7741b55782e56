"""Adding one state to a folder or a table, leaving all that is there as it was."""

import csv
import io
import json
import os
from pathlib import Path

from ..errors import InputError
from ..files import locked, make_folder, read_text, write_text
from ..text import compact
from .csv_rows import csv_layout, is_spreadsheet
from .folder import is_state_name
from .model import Columns, Content, State
from .rows import roles_of


def keep_state(place: Path, content: Content, name: str, columns: Columns) -> str:
    """Returns the new state's id. With no `name`, it is named for its content."""
    name = name or State.of(content).hash
    if not os.path.isfile(place):
        return keep_in_folder(place, content, name).name
    with locked(place):
        text = read_text(place)
        newline = "\r\n" if "\r\n" in text else "\n"
        ended = text if not text or text.endswith("\n") else text + newline
        row = compact({columns.id or "id": name, columns.state or "state": content})
        if is_spreadsheet(place):
            text = ended + _csv_row(place, content, name, columns) + newline
        elif text.lstrip("\ufeff \t\r\n").startswith("["):
            rows = text[: text.rindex("]")].rstrip()
            comma = "" if rows.endswith(("[", ",")) else ","
            text = newline.join([rows + comma, f"  {row}", "]", ""])
        else:
            text = ended + row + newline
        write_text(place, text)
    return name


def keep_in_folder(folder: Path, content: Content, name: str) -> Path:
    if Path(name).name != name or not is_state_name(name):
        raise InputError(f"`{name}` cannot name a state", "Use a plain name, such as late-reply")
    path = folder / file_name(content, name)
    if os.path.lexists(path):
        raise InputError("there is already such a state", "Choose another name", path)
    make_folder(folder)
    write_text(path, as_file(content))
    return path


def file_name(content: Content, name: str) -> str:
    suffix = ".txt" if isinstance(content, str) else ".json"
    return name if name.endswith(suffix) else name + suffix


def as_file(content: Content) -> str:
    if isinstance(content, str):
        return content
    return json.dumps(content, ensure_ascii=False, indent=2) + "\n"


def _csv_row(path: Path, content: Content, name: str, columns: Columns) -> str:
    layout = csv_layout(path, columns)
    roles = roles_of(tuple(filter(None, layout.header)), columns)
    whole = [roles.state] if roles.state else list(roles.data)
    if isinstance(content, str) and len(whole) == 1:
        cells = {whole[0]: content}
    elif isinstance(content, dict) and not roles.state and content.keys() <= {*roles.data.values()}:
        cells = {key: content.get(field, "") for key, field in roles.data.items()}
    else:
        remedy = f"Give {'text' if roles.state else 'a JSON object with ' + ', '.join(whole)}"
        raise InputError("the state does not fit this table's columns", remedy, path)
    if roles.id:
        cells[roles.id] = name
    row = io.StringIO()
    csv.writer(row, delimiter=layout.separator).writerow(
        cells.get(key, "") for key in layout.header
    )
    return row.getvalue().removesuffix("\r\n")
