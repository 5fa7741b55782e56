"""Moving between the panes."""

from .ui import UI


def to_card(ui: UI) -> None:
    ui.panes.focus_card()


def to_replay(ui: UI) -> None:
    ui.panes.focus_replay()


def to_results(ui: UI) -> None:
    ui.panes.focus_results()


def to_search(ui: UI) -> None:
    ui.panes.search()


def next_tab(ui: UI) -> None:
    ui.panes.next_tab()


def zoom(ui: UI) -> None:
    ui.panes.zoom()
