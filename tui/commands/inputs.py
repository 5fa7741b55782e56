"""A card's states, for a command: read with their faults named, or shown as requests."""

from pathlib import Path

from ...core.backends import preview_backend
from ...core.cards import Card, load_card
from ...core.errors import InputError
from ...core.setup import Setup
from ...core.states import StateSet, no_states
from .dry_run import dry_run
from .terminal import Exit, warn_each


def preview(path: Path, setup: Setup) -> int:
    card = load_card(path)
    found = read_states(card, setup)
    states = [state for state in found.states if not setup.holds_out(state)]
    dry_run(card, preview_backend(card, setup.choice), states)
    return Exit.BAD_INPUT if found.unreadable else Exit.DONE


def read_states(card: Card, setup: Setup) -> StateSet:
    """The card's states, with each row that cannot be read named on stderr."""
    path = setup.states_path(card.path)
    if path is None:
        raise no_states(card.path)
    found = setup.read_states(card)
    warn_each(found.unreadable, "Error: ")
    if found.unreadable and not found.states:
        raise InputError("none of the states can be read", "Mend those above", path)
    if not found.states:
        raise InputError("there are no states here", "Add some, or pass other --states", path)
    return found
