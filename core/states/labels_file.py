"""`NAME.labels.yaml`: read whole, and changed an entry at a time so that comments survive."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..cards import card_name
from ..errors import InputError
from ..files import locked, read_text, write_text
from ..text import compact, unix_lines
from ..yaml_tree import Node, parse_yaml

VERSION = 1
_KEYS = ("id", "hash", "labels", "levels", "note")
_BARE = re.compile(r"[^\W\d][\w./@-]*|\d[\w.-]*\.[a-z]{2,}|0|[1-9]\d{0,5}")
_BARE_HASH = re.compile(r"(?!0b|\d+e\d+$)\d*[a-f][0-9a-f]*")
_PROSE = re.compile(r"[^\W\d][\w ,.;'()/?!-]*[\w.?!)]")
_SPECIAL = re.compile(r"null|yes|no|on|off|y|n|(?!(?-i:true|false)$)(true|false)", re.IGNORECASE)
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Entry:
    """What the user has said about one state."""

    id: str
    hash: str | None = None
    labels: Mapping[str, str | None] = field(default_factory=dict)
    """None withdraws the label that the state's own row gives."""
    levels: Mapping[str, int] = field(default_factory=dict)
    """How many levels each score had when it was labelled."""
    note: str = ""
    source: str = field(default="", compare=False)
    """The entry's own lines in the file; empty once it has changed."""


@dataclass(frozen=True)
class LabelsFile:
    path: Path
    entries: tuple[Entry, ...] = ()
    text: str = ""
    head: str = f"version: {VERSION}\nstates:\n"
    indent: str = "  "


def labels_path(card: Path) -> Path:
    return card.with_name(f"{card_name(card)}.labels.yaml")


def read_labels_file(path: Path, known: LabelsFile | None = None) -> LabelsFile:
    """The file at `path`. If it still has the text of `known`, it is not parsed again."""
    text = read_text(path) if os.path.lexists(path) else ""
    if known and (known.path, known.text) == (path, text):
        return known
    try:
        return replace(_parse(path, unix_lines(text).rstrip("\n") + "\n"), text=text)
    except InputError as error:
        raise InputError(error.cause, error.remedy, path, error.line) from None


def change_labels_file(
    known: LabelsFile, change: Callable[[LabelsFile], list[Entry]]
) -> LabelsFile:
    """Apply `change` to what is on disk now, so that another workbench's labels are kept."""
    with locked(known.path):
        file = read_labels_file(known.path, known)
        entries = tuple(
            entry if entry.source else replace(entry, source=_write(entry, file.indent))
            for entry in change(file)
            if entry.labels or entry.note
        )
        text = file.head + "".join(entry.source for entry in entries)
        if "\r\n" in file.text:
            text = text.replace("\n", "\r\n")
        write_text(file.path, text)
    return replace(file, entries=entries, text=text)


def _parse(path: Path, text: str) -> LabelsFile:
    fields = parse_yaml(text).mapping(("version", "states"))
    if (version := fields.get("version")) and version.written != str(VERSION):
        cause = f"this is format {version.written}, and this release reads format {VERSION}"
        raise version.fault(cause, "Upgrade cardtune")
    listing = fields.get("states")
    nodes = listing.items() if listing and listing.value is not None else []
    entries = [_entry(node) for node in nodes]
    starts = [text.rfind("\n", 0, node.start) + 1 for node in nodes]
    dashes = [
        re.fullmatch(r"( *)- +", text[s : n.start]) for s, n in zip(starts, nodes, strict=True)
    ]
    if not (nodes and dashes[0] and all(dashes) and list(fields)[-1] == "states"):
        comments = "".join(re.findall(r"(?m)^#.*\n", text))
        return LabelsFile(path, tuple(entries), head=comments + LabelsFile.head)
    ends = [*starts[1:], len(text)]
    kept = (replace(e, source=text[s:end]) for e, s, end in zip(entries, starts, ends, strict=True))
    return LabelsFile(path, tuple(kept), head=text[: starts[0]], indent=dashes[0][1])


def _entry(node: Node) -> Entry:
    fields = {k: v for k, v in node.mapping(_KEYS).items() if v.value is not None or k == "id"}
    if not fields.keys() & {"id", "hash"}:
        raise node.fault("the entry names no state", "Give it an `id`")
    labels = fields["labels"].mapping() if "labels" in fields else {}
    levels = fields["levels"].mapping() if "levels" in fields else {}
    return Entry(
        id=fields["id"].written if "id" in fields else "",
        hash=fields["hash"].written.lower() if "hash" in fields else None,
        labels={name: None if n.value is None else n.written for name, n in labels.items()},
        levels={name: n.value for name, n in levels.items() if isinstance(n.value, int)},
        note=fields["note"].written if "note" in fields else "",
    )


def _write(entry: Entry, indent: str) -> str:
    lines = [f"id: {_scalar(entry.id)}"]
    if entry.hash:
        lines.append(f"hash: {_scalar(entry.hash, _BARE_HASH)}")
    for key, values in (("labels", entry.labels), ("levels", entry.levels)):
        if values:
            pairs = ", ".join(f"{_scalar(name)}: {_scalar(v)}" for name, v in values.items())
            lines.append(f"{key}: {{{pairs}}}")
    if entry.note:
        lines.append(f"note: {_scalar(entry.note, _PROSE)}")
    return f"{indent}- " + f"\n{indent}  ".join(lines) + "\n"


def _scalar(value: str | int | None, bare: re.Pattern[str] = _BARE) -> str:
    """Bare where any YAML reader would give it back; else in JSON's quotes, which YAML shares."""
    if value is None:
        return "null"
    text = str(value).encode("utf-8", "replace").decode()
    if bare.fullmatch(text) and not _SPECIAL.fullmatch(text):
        return text
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", compact(text))
