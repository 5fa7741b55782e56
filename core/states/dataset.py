"""A batch job's rows, each in its place, whether or not it can be read."""

from pathlib import Path

from ..errors import InputError
from .model import Columns, State
from .rows import state_of
from .table import table_rows

_SHAPE = 'Write it as {"messages": [a user message, an assistant message]}'


def read_dataset(path: Path, columns: Columns, *, chats: bool) -> list[State | InputError]:
    rows: list[State | InputError] = []
    for line, row in table_rows(path, columns):
        try:
            if isinstance(row, InputError):
                raise row
            rows.append(state_of(_exchange(row, path, line) if chats else row, columns, path, line))
        except InputError as error:
            rows.append(error)
    return rows


def _exchange(row: object, path: Path, line: int) -> dict[str, str]:
    match row:
        case {
            "messages": [{"role": "user", "content": asked}, {"role": "assistant", "content": said}]
        }:
            request, response = _text(asked), _text(said)
            if request is not None and response is not None:
                return {"request": request, "response": response}
    raise InputError("the row is not one user and one assistant text message", _SHAPE, path, line)


def _text(content: object) -> str | None:
    match content:
        case (
            str(text)
            | [{"type": "text", "content": str(text)}]
            | [{"type": "text", "text": str(text)}]
        ):
            return text
    return None
