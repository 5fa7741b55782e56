"""Opening, saving and leaving a card, without ever losing a text."""

import os
import shlex
import subprocess
import time
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.backends import Choice, preview_backend
from ...core.cards import find_cards, load_card, read_card_text
from ...core.cards.secrets import with_keys, without_keys
from ...core.errors import CardError, InputError, shown
from ...core.files import data_folder, make_folder, write_text
from ...core.starter import new_card
from ...core.states import Columns
from ...core.text import digest
from ..screens.dialogs import Ask, Pick, Prompt
from ..session import Session
from . import runs

if TYPE_CHECKING:
    from ..app import Workbench

_NEW = "+ New card"


async def start(app: "Workbench") -> None:
    cards = find_cards(app.folder) if app.start == app.folder else [app.start]
    if len(cards) == 1:
        await open_card(app, cards[0])
    elif cards:
        await pick(app)


async def pick(app: "Workbench") -> None:
    cards = {str(path.relative_to(app.folder)): path for path in find_cards(app.folder)}
    path = await app.ask(Pick("Open a card", cards | {_NEW: app.folder}))
    if path == app.folder:
        await new(app)
    elif path and await may_leave(app):
        await open_card(app, path)


async def new(app: "Workbench") -> None:
    name = await app.ask(Prompt("New card", "Its name, such as needs-reply"))
    if name and await may_leave(app):
        await open_card(app, new_card(app.folder / name)[0])


async def open_card(app: "Workbench", path: Path) -> None:
    setup = app.setup
    if app.start not in (app.folder, path):  # those options were given for another card
        setup = replace(setup, states=None, labels=None, columns=Columns(), conditions=())
    if app.opened:
        setup = replace(setup, choice=app.opened.setup.choice)
    with suppress(CardError):  # the session shows it
        card = load_card(path)
        try:
            preview_backend(card, setup.choice)
        except InputError:  # the backend in use cannot take this card, so it gets its own
            setup = replace(setup, choice=Choice()) if path != app.start else setup
    session = Session(path, setup, app.store, app.paint_soon)
    app.show_session(session)
    _recover_draft(app)
    await runs.reload(app, states_changed=True)
    if session.tuning and session.tuning.unconfigured:
        await runs.switch_backend(app)


async def save(app: "Workbench") -> None:
    if await _write(app):
        await runs.reload(app, asked=True)


async def notice_save(app: "Workbench", states_changed: bool) -> None:
    """Something was saved outside. Our own saves come back here too, and change nothing."""
    session = app.session
    try:
        text = read_card_text(session.path)
    except CardError as error:
        session.error = error
        return
    changed, session.saved = text != session.saved, text
    if changed and (not app.card.unsaved or app.card.text == text):
        app.card.take(text)
    if changed or states_changed or session.is_outdated():
        app.begin(runs.reload, states_changed=states_changed, asked=changed)
    if changed and app.card.base != text:
        await _settle_conflict(app)


async def edit_outside(app: "Workbench") -> None:
    if app.card.unsaved and not await _write(app):
        return
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    failure = None
    with nullcontext() if app.is_headless else app.suspend():
        try:
            subprocess.run([*shlex.split(command), app.session.path], check=False)
        except (OSError, ValueError) as error:
            failure = InputError(f"cannot run `{command}` ({error})", "Set $EDITOR to your editor")
    if failure:
        raise failure
    await notice_save(app, False)


async def leave(app: "Workbench") -> None:
    if await may_leave(app):
        app.exit()


async def may_leave(app: "Workbench") -> bool:
    if app.opened is None:
        return True
    if app.card.unsaved:
        message = f"{app.session.path.name} has edits that are not saved."
        answer = await app.ask(Ask("Unsaved edits", message, "Save", "Discard", "Cancel"), "leave")
        if answer == "Discard":
            app.card.take(app.session.saved)
        elif answer != "Save" or not await _write(app):
            return False
    keep_draft(app)
    return True


def keep_draft(app: "Workbench") -> None:
    """Unsaved edits go to the store as they are typed, so that a crash cannot take them."""
    draft = (
        {"text": without_keys(app.card.text), "base": digest(app.card.base)}
        if app.card.unsaved
        else None
    )
    if draft != app.session.history.get("draft"):
        app.session.history.set("draft", draft)


def _recover_draft(app: "Workbench") -> None:
    session = app.session
    draft = session.history.get("draft")
    if not draft or draft["text"] == session.saved:
        return
    app.card.take(with_keys(draft["text"], session.saved))
    app.card.base = session.saved
    since = "" if draft["base"] == digest(session.saved) else " The file has changed since."
    app.tell(f"Your unsaved edits are back.{since} ctrl+z shows the saved text.")


async def _write(app: "Workbench") -> bool:
    session = app.session
    exists = os.path.exists(session.path)
    if exists:
        session.saved = read_card_text(session.path)  # the watcher may not have told us yet
    if not app.card.unsaved:
        app.card.take(session.saved)
    elif app.card.base != session.saved and not await _settle_conflict(app):
        return False
    if (text := app.card.text) != session.saved or not exists:
        write_text(session.path, text)
    session.saved = app.card.base = text
    app.show_card()
    return True


async def _settle_conflict(app: "Workbench") -> bool:
    """Whichever text is not chosen goes to a file of its own."""
    session = app.session
    message = (
        f"{session.path.name} was saved elsewhere, and you have unsaved edits here."
        " Which text should the editor have? The other is kept in a file."
    )
    dialog = Ask("Saved elsewhere", message, "Keep mine", "Take theirs", letters=False)
    answer = await app.ask(dialog, "conflict")
    if answer is None:
        return False
    other = session.saved if answer == "Keep mine" else app.card.text
    path = (
        data_folder()
        / "rescued"
        / f"{time.strftime('%Y%m%d')}-{digest(other)[:6]}-{session.path.name}"
    )
    make_folder(path.parent)
    write_text(path, other)
    if answer == "Keep mine":
        app.card.base = session.saved
    else:
        app.card.take(session.saved)
    app.show_card()
    app.tell(f"The other text is in {shown(path)}")
    return True
