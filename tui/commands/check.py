"""`cardtune check CARD`"""

import json
from pathlib import Path

from ...core.backends import backend_for, preview_backend
from ...core.cards import Card, load_card
from ...core.conditions import check_conditions, traps
from ...core.errors import InputError
from ...core.history import History
from ...core.states import StateSet, no_states
from ...core.store import Store
from ...core.tuning import Setup, Tuning, load_tuning
from ..notices import ignored_parts, input_warnings, thin_warning
from ..reports.summary import summary
from .dry_run import dry_run
from .options import (
    add_backend_options,
    add_condition_options,
    add_state_options,
    new_parser,
    setup_of,
)
from .terminal import Exit, run_jobs, warn, warn_each

_DESCRIPTION = "Replay a card's states without a screen. Kept answers are reused."
_EXAMPLES = """
    cardtune check needs-reply.judgment.card --backend local
    cardtune check spam.judgment.card --states sms.csv --json
"""


def main(arguments: list[str]) -> int:
    parser = new_parser("check", _DESCRIPTION, _EXAMPLES)
    parser.add_argument("card", type=Path, metavar="CARD")
    parser.add_argument("--json", action="store_true", help="print one object, for programs")
    parser.add_argument("--dry-run", action="store_true", help="print the requests, and stop")
    add_state_options(parser)
    add_condition_options(parser)
    add_backend_options(parser)
    options = parser.parse_args(arguments)
    setup = setup_of(options)
    if options.dry_run:
        return preview(options.card, setup)

    card = load_card(options.card)
    check_conditions(setup.conditions, card)
    warn_each(traps(setup.conditions, card), "note: ")
    found = read_states(card, setup)
    backend_for(card, setup.choice)  # say what is missing before anything is stored
    with Store.open() as store:
        tuning = load_tuning(card, found, setup, History(store, card.path, card.text))
        _warn_of_inputs(tuning)
        run, halt = run_jobs(tuning.replay, tuning.missing())
        tuning.results.update(job.state for job in run.jobs)
        tuning.finish()
        if options.json:
            print(json.dumps(summary(tuning, run.calls)))
        else:
            from ..reports.printed import print_report

            print_report(tuning, run)
    if halt:
        raise halt
    _warn_of_failures(tuning)
    if found.unread:
        return Exit.BAD_INPUT
    return Exit.UNJUDGED if tuning.results.total.unanswered else Exit.DONE


def preview(path: Path, setup: Setup) -> int:
    card = load_card(path)
    found = read_states(card, setup)
    dry_run(card, preview_backend(card, setup.choice), found.states)
    return Exit.BAD_INPUT if found.unread else Exit.DONE


def read_states(card: Card, setup: Setup) -> StateSet:
    """The card's states, with each row that cannot be read named on stderr."""
    path = setup.states_path(card.path)
    if path is None:
        raise no_states(card.path)
    found = setup.read_states(card)
    warn_each(found.unread, "Error: ")
    if found.unread and not found.states:
        raise InputError("none of the states can be read", "Mend those above", path)
    if not found.states:
        raise InputError("there are no states here", "Add some, or pass other --states", path)
    return found


def _warn_of_inputs(tuning: Tuning) -> None:
    warn_each(input_warnings(tuning))
    ignored = ignored_parts(tuning.card, tuning.backend)
    for note in (thin_warning(tuning), ignored and f"{ignored}.", tuning.backend.caveat):
        if note:
            warn(f"note: {note}")


def _warn_of_failures(tuning: Tuning) -> None:
    failures = tuning.replay.failures
    warn_each([f"{s.id}: {failures[s.key]}" for s in tuning.results.having("failed")], "failed: ")
