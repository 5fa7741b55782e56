"""Tells `esc` from the start of an escape sequence, however quickly the next key follows it.

Textual joins `esc` to whatever comes within a tenth of a second: it is then lost, or typed as `^`.
"""

import re
import sys
import time
from collections.abc import Iterator

from textual import events
from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.driver import Driver
from textual.message import Message

_ESC = "\x1b"
_BEGINS_NO_SEQUENCE = re.compile(r"\x1b(?=[^\[O])")
_WORD_EDITS = ("\x1bb", "\x1bf", "\x1b\x7f")  # as a Mac sends option with ←, → and backspace


class KeyParser(XTermParser):
    """Textual's parser, given only the escapes that may begin a sequence."""

    _held_until: float | None = None
    """Set when a read ended in an escape, since the rest of a sequence may be in the next."""

    def feed(self, data: str) -> Iterator[Message]:
        if self._held_until is None and data in _WORD_EDITS:
            yield from super().feed(data)
            return
        if self._held_until is not None:
            data = _ESC + data
        pieces = _BEGINS_NO_SEQUENCE.split(data)
        self._held_until = time.monotonic() + ESCAPE_DELAY if data.endswith(_ESC) else None
        pieces[-1] = pieces[-1].removesuffix(_ESC)
        for place, piece in enumerate(pieces):
            if place:
                yield events.Key("escape", _ESC)
            if piece:  # an empty one would mean the end of input
                yield from super().feed(piece)

    def tick(self) -> Iterator[Message]:
        yield from super().tick()
        if self._held_until is not None and time.monotonic() >= self._held_until:
            self._held_until = None
            yield events.Key("escape", _ESC)


def use_key_parser(driver: type[Driver]) -> None:
    """A driver names its parser in its own module, and offers no other way to choose one."""
    vars(sys.modules[driver.__module__])["XTermParser"] = KeyParser
