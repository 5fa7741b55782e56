"""The help and the palette, which are both made from the table of actions."""

from ..actions import ACTIONS, Scope
from ..screens.dialogs import Pick
from ..screens.help import help_text
from .ui import UI


def show_help(ui: UI) -> None:
    def keys(scope: Scope) -> list[tuple[str, str]]:
        return [(a.shown_key, a.title) for a in ACTIONS.values() if a.key and a.scope == scope]

    results_first = ui.results.has_focus_within
    ui.show_page("Help", help_text(keys("anywhere"), keys("results"), results_first=results_first))


async def palette(ui: UI) -> None:
    actions = {action.title: action for name, action in ACTIONS.items() if name != "palette"}
    keys = {title: action.shown_key for title, action in actions.items()}
    if action := await ui.ask(Pick("Commands", actions, details=keys)):
        ui.begin(action.flow)
