"""A recording out of its file: plain, in an envelope, packed, or only a part of one."""

import json
import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import read_text, reading
from ..limits import MIB, RECORDING_BYTES

_ENVELOPE = "agentfootprint.recording.v1"
_PACKED = "agentfootprint.recording.packed.v1"
_SIGN = re.compile(
    rb'"(snapshot|sharedState|structure|recording|events|values)"\s*:\s*[\[{]'
    rb'|"format"\s*:\s*"agentfootprint|"kind"\s*:\s*"(basis|standing|judgment)"'
)


def read_recording(path: Path) -> dict[str, Any] | None:
    """`{snapshot, events}`, or None if the file is something else."""
    with reading(path), path.open("rb") as file:
        if not _SIGN.search(file.read(65536)):
            return None
    try:
        return _unwrapped(json.loads(read_text(path, RECORDING_BYTES).removeprefix("\ufeff")))
    except ValueError as error:
        if "Extra data" in str(error):  # one value to a line: a table
            return None
        line = getattr(error, "lineno", None)
        raise InputError("the recording is not whole JSON", "Export it again", path, line) from None
    except RecursionError:
        raise InputError("the recording is nested too deeply", "Export it again", path) from None
    except InputError as error:
        raise InputError(error.cause, error.remedy, path) from None


def _unwrapped(data: Any) -> dict[str, Any] | None:
    match data:
        case {"format": str(name), "recording": recording} if name == _ENVELOPE:
            return _unwrapped(recording) or {}
        case {"format": str(name), "recording": recording, "values": list(values)} if (
            name == _PACKED
        ):
            return _unwrapped(_Unpacker(values).expand(recording)[0]) or {}
        case {"format": name} if "state" not in data:
            remedy = f"cardtune reads {_ENVELOPE}, {_PACKED} and plain recordings"
            raise InputError(f"the format `{name!s:.80}` is unknown, or not whole", remedy)
        case {"snapshot": dict()} if "state" not in data:
            return dict(data)
        case {"sharedState": dict()}:
            return {"snapshot": data}
        case [{"kind": str(), "toolCallId": str()}, *_]:
            return {"snapshot": {"sharedState": {"findingsLedger": data}}}
    return None


class _Unpacker:
    """Shares each value between its uses, and counts the size that copies would have had."""

    def __init__(self, values: list[Any]) -> None:
        self._values = values
        self._done: dict[int, tuple[Any, int] | None] = {}

    def expand(self, node: Any) -> tuple[Any, int]:
        if isinstance(node, dict):
            if node.keys() == {"$af:ref"}:
                return self._value(node["$af:ref"])
            if node.keys() == {"$af:esc"} and isinstance(node["$af:esc"], dict):
                node = node["$af:esc"]
            items, size = self._each(node.values())
            return dict(zip(node, items, strict=True)), size + sum(len(key) + 3 for key in node)
        if isinstance(node, list):
            return self._each(node)
        return node, len(node) + 2 if isinstance(node, str) else 1

    def _each(self, nodes: Any) -> tuple[list[Any], int]:
        expanded = [self.expand(node) for node in nodes]
        size = 2 + sum(size + 1 for _, size in expanded)
        if size > RECORDING_BYTES:
            cause = f"the recording expands past the limit of {RECORDING_BYTES // MIB} MiB"
            raise InputError(cause, "Record a shorter run")
        return [value for value, _ in expanded], size

    def _value(self, index: Any) -> tuple[Any, int]:
        if type(index) is not int or not 0 <= index < len(self._values):
            raise InputError(f"the reference {index!r:.40} names no value", "Export it again")
        if index not in self._done:
            self._done[index] = None
            self._done[index] = self.expand(self._values[index])
        if (done := self._done[index]) is None:
            raise InputError(f"value {index} is in a reference cycle", "Export it again")
        return done
