"""Replaying: when calls are made, and when the user is asked first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.backends import Choice, backend_for
from ...core.engine import Job
from ...core.errors import InputError
from ...core.limits import UNASKED_CALLS
from ...core.store import EVERY_CARD
from ...core.tuning import Tuning
from ..screens.backend import BackendDialog
from ..screens.dialogs import Ask
from ..words import price

if TYPE_CHECKING:
    from ..app import Workbench


async def reload(app: "Workbench", *, states_changed: bool = False, asked: bool = False) -> None:
    """Show what is on disk now, and replay if that calls for it. `asked` is a save of the card."""
    session = app.session
    before = await session.load(states_changed=states_changed)
    tuning = session.tuning
    if session is not app.opened:
        return
    renewed = tuning is not None and (before is None or tuning.replay is not before.replay)
    if renewed or (asked and session.error):
        session.stop()
    app.show_tuning(
        relist=tuning is not None and (before is None or tuning.found is not before.found)
    )
    if tuning is None or session.error:
        return
    session.armed |= asked or (before is not None and before.card != tuning.card)
    if asked or renewed:
        await _replay(app)


async def ask_again(app: "Workbench") -> None:
    """Replay what has no answer. If all have one, ask the selected state afresh."""
    tuning = _ready(app)
    if tuning.results.total.unanswered and not app.session.runs:
        app.session.armed = True
        await _replay(app)
    else:
        await ask_state_again(app)


async def ask_state_again(app: "Workbench") -> None:
    tuning = _ready(app)
    await _run(app, tuning, tuning.replay.afresh([app.state]))


async def ask_all_again(app: "Workbench") -> None:
    tuning = _ready(app)
    app.session.stop()
    await _run(app, tuning, tuning.replay.afresh(tuning.results.asking_order(app.table.selected)))


def cancel(app: "Workbench") -> None:
    if app.session.runs:
        app.session.stop()
        app.session.armed = False


async def switch_backend(app: "Workbench") -> None:
    session, tuning = app.session, app.session.tuning
    current = (
        tuning.backend.name if tuning and not tuning.unconfigured else session.setup.choice.name
    )
    if choice := await app.ask(BackendDialog(session.setup.choice, current), "backend"):
        await _use(app, choice)


async def flip_fake(app: "Workbench") -> None:
    choice = app.session.setup.choice
    yes = app.tuning.backend.endpoint != "fake:yes"
    await _use(app, replace(choice, name="fake", model=None, base_url=None, fake_yes=yes))


async def _use(app: "Workbench", choice: Choice) -> None:
    session = app.session
    if session.tuning:
        backend_for(session.tuning.card, choice)  # refuse now, and keep the one that works
    session.stop()
    session.setup = replace(session.setup, choice=choice)
    session.armed, session.halt = False, None
    await reload(app)


async def _replay(app: "Workbench") -> None:
    session, tuning = app.session, app.tuning
    if tuning.unconfigured or session.runs or (tuning.backend.remote and not session.armed):
        return
    await _run(app, tuning, tuning.missing(app.table.selected))
    now = session.tuning
    if now and now.replay is tuning.replay and now.found is not tuning.found and not session.halt:
        await _replay(app)  # states were added meanwhile


async def _run(app: "Workbench", tuning: Tuning, jobs: Sequence[Job]) -> None:
    session = app.session
    if not await _approved(app, tuning, jobs):
        return
    await session.run(tuning.replay, jobs)
    if session is app.opened and not session.runs:
        app.show_finished()


async def _approved(app: "Workbench", tuning: Tuning, jobs: Sequence[Job]) -> bool:
    app.withdraw("cost")
    if jobs and not await may_send_key(app, tuning):
        return False
    if not tuning.backend.remote or len(jobs) * len(tuning.card.questions) <= UNASKED_CALLS:
        return True
    estimate = tuning.replay.estimate(jobs)
    if estimate.calls <= UNASKED_CALLS:
        return True
    message = f"This replay makes {price(estimate)}, on {tuning.backend}."
    answer = await app.ask(Ask("A large run", message, "Send", "Not now", letters=False), "cost")
    if app.tuning.replay is not tuning.replay:
        return False  # a newer save has its own replay
    app.session.armed = answer == "Send"
    return answer == "Send"


async def may_send_key(app: "Workbench", tuning: Tuning) -> bool:
    """A card from someone else could name any variable and any host."""
    stranger = tuning.backend.stranger
    trusted = app.store.setting(EVERY_CARD, "hosts") or []
    if not stranger or stranger in trusted:
        return True
    message = f"This card sends your {stranger}, which is not a provider that cardtune knows."
    dialog = Ask("Send your key?", message, "Send", "Not now", letters=False)
    if await app.ask(dialog, "cost") != "Send":
        app.session.armed = False
        return False
    app.store.set_setting(EVERY_CARD, "hosts", [*trusted, stranger])
    return True


def _ready(app: "Workbench") -> Tuning:
    if app.session.error:
        raise app.session.error
    if unconfigured := app.tuning.unconfigured:
        raise InputError(unconfigured.cause, "Choose one with ctrl+t")
    return app.tuning
