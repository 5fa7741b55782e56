"""What is marked in the editor, and said under it: errors, lint and ignored parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content
from textual.widgets.text_area import Location

from ....core.backends import Backend
from ....core.base.errors import CardError
from ....core.cards import Card
from ..line_ends import location
from ..styled import Tone, toned
from .editor import Mark

if TYPE_CHECKING:
    from ....core.lint import Diagnostic
    from ....core.probes.card import SentenceEffect

_WHOLE_LINE = 10**6


@dataclass(frozen=True)
class Note:
    """A mark in the editor, and what is said when the cursor is on it."""

    mark: Mark
    said: Content | None = None
    effect: "SentenceEffect | None" = None

    def covers(self, cursor: Location) -> bool:
        return self.mark.start <= cursor <= self.mark.end


def error_note(error: CardError, own_line: bool) -> Note:
    line = (own_line and error.line) or 0
    said = toned(f"✗ {f'line {line}: {error.message}' if line else error.message}", "bad")
    return Note(Mark((line - 1, 0), (line - 1, _WHOLE_LINE), "bad", "underline", "✗"), said)


def lint_notes(diagnostics: Sequence["Diagnostic"]) -> Iterator[Note]:
    for diagnostic in sorted(diagnostics, key=lambda f: (f.severity != "error", f.line)):
        tone: Tone = "bad" if diagnostic.severity == "error" else "warn"
        sign, row = "✗" if diagnostic.severity == "error" else "▲", diagnostic.line - 1
        said = toned(f"{sign} {diagnostic.line}: {diagnostic.message.rstrip('.')}. ", tone)
        said += toned(f"{diagnostic.remedy.rstrip('.')}. ({diagnostic.code})", "muted")
        yield Note(Mark((row, 0), (row, _WHOLE_LINE), tone, None, sign), said)


def ignored_notes(card: Card, backend: Backend) -> Iterator[Note]:
    for part in backend.ignored(card):
        ends = location(card.text, part.start), location(card.text, part.end)
        yield Note(Mark(*ends, "muted", "italic"))
