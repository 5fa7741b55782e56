"""Restoring a revision, or pinning it as the baseline."""

from ....core.cards.secrets import with_keys
from ....core.store.history import Revision
from ..screens.history import HistoryDialog
from . import runs
from .ui import UI


async def browse(ui: UI) -> None:
    chosen = await ui.ask(HistoryDialog(ui.tuning, ui.session.preview))
    if chosen and chosen.action == "restore":
        _restore(ui, chosen.revision)
    elif chosen:
        await _pin(ui, chosen.revision.number)


def _restore(ui: UI, revision: Revision) -> None:
    ui.card.propose(with_keys(revision.text, ui.session.saved))
    same = revision.situation == ui.tuning.card.situation.text
    other = "" if same else " Its situation was different, and is not restored."
    ui.tell(f"Rev {revision.number} is in the editor: ctrl+s saves it, ctrl+z undoes.{other}")


async def _pin(ui: UI, number: int) -> None:
    history = ui.session.history
    pinned = None if history.get("pinned") == number else number
    history.set("pinned", pinned)
    ui.tell(f"Rev {number} is {'the baseline until you unpin it' if pinned else 'unpinned'}.")
    await runs.reload(ui)
