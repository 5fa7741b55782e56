"""The card pane: the editor, and under it what is wrong or unread, as you type."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from ...core.cards import Card, parse_card, prose_start
from ...core.errors import CardError
from ..line_ends import for_disk, for_editor, location
from ..notices import ignored_parts
from ..session import Session
from ..tones import lines, toned
from .editor import Editor, Mark

_WHOLE_LINE = 10**6


class CardPane(Vertical):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.editor = Editor()
        self.typed: Card | CardError | None = None
        """What the text now in the editor reads as."""
        self.base = ""
        """The file's text that the edits were made to."""
        self._status = Static(classes="status")
        self.border_title = "Card"

    def compose(self) -> ComposeResult:
        yield self.editor
        yield self._status

    @property
    def text(self) -> str:
        """What a save would write."""
        return for_disk(self.editor.text, self.base)

    @property
    def unsaved(self) -> bool:
        return self.editor.text != for_editor(self.base)

    def open(self, saved: str) -> None:
        self.base = saved
        self.editor.load_text(for_editor(saved))

    def take(self, saved: str) -> None:
        """Show a text that was saved elsewhere. Undo brings the old one back."""
        self.base = saved
        self.editor.put(for_editor(saved))

    def show(self, session: Session) -> None:
        text = self.text
        marks: list[Mark] = []
        notes: list[Content] = []
        try:
            self.typed = card = parse_card(text, session.path)
        except CardError as error:
            self.typed = error
            marks += [line_mark(error.line)] if error.line and error.path == session.path else []
            place = f"line {error.line}: " if error.line else ""
            notes.append(toned(f"✗ {place}{error.message}", "bad"))
        else:
            if session.tuning and (ignored := ignored_parts(card, session.tuning.backend)):
                marks += [
                    Mark(location(text, part.start), location(text, part.end), "muted", "italic")
                    for part in session.tuning.backend.ignored(card)
                ]
                notes.append(toned(f"{ignored}.", "muted", "italic"))
        prose = prose_start(text, session.path)
        self.editor.decorate(location(text, prose)[0] + (prose == len(text)), marks)
        self._status.update(lines(*notes))
        self._status.display = bool(notes)
        self.border_title = "Card ● unsaved" if self.unsaved else "Card"


def line_mark(line: int) -> Mark:
    return Mark((line - 1, 0), (line - 1, _WHOLE_LINE), "bad", "underline")
