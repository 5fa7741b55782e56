"""Changing who answers, without leaving."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.backends import Choice, backend_for
from ...core.setup import Setup
from ..screens.backend import BackendDialog
from . import runs

if TYPE_CHECKING:
    from ..app import Workbench


async def switch(app: "Workbench") -> None:
    choice, tuning = app.session.setup.choice, app.session.tuning
    settled = tuning and (tuning.card.engine or not tuning.unconfigured)
    current = tuning.backend.name if tuning and settled else choice.name
    if chosen := await app.ask(BackendDialog(choice, current), "backend"):
        await _use(app, replace(app.session.setup, choice=chosen), chosen)


async def flip_fake(app: "Workbench") -> None:
    yes = not app.tuning.backend.fake or app.tuning.backend.fake_yes is False
    choice = replace(app.session.setup.choice, name="fake", model=None, base_url=None, fake_yes=yes)
    await _use(app, replace(app.session.setup, choice=choice), choice)


async def switch_second(app: "Workbench") -> None:
    setup = app.session.setup
    second = setup.second or replace(setup.choice, name=app.tuning.backend.name, model=None)
    if chosen := await app.ask(BackendDialog(second, second.name, "Second judge"), "backend"):
        await _use(app, replace(app.session.setup, second=chosen), chosen)
        if any(replay.backend.remote for replay in app.tuning.replays[1:]):
            app.tell("ctrl+r asks the second judge.")


async def drop_second(app: "Workbench") -> None:
    await _use(app, replace(app.session.setup, second=None), None)


async def _use(app: "Workbench", setup: Setup, chosen: Choice | None) -> None:
    session = app.session
    if chosen and session.tuning:
        backend_for(session.tuning.card, chosen)  # refuse now, and keep the one that works
    session.runner.stop(disarm=True)
    session.setup, session.runner.halt = setup, None
    await runs.reload(app)
