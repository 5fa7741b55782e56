"""`cardtune lint CARD...`"""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from ...core.cards import Card, find_cards, load_card
from ...core.cards.lint import Finding, lint_card, lint_states
from ...core.errors import InputError, shown
from ...core.setup import Setup
from ...core.states import Columns
from ...core.states.labels import Labels
from ...core.states.labels_file import read_labels_file
from ...core.text import count
from ..words import printable
from .options import add_state_options, new_parser
from .terminal import Exit, warn

_DESCRIPTION = """\
Say what is wrong with cards and their states, without asking a model.
To silence a rule, put `# lint: ignore CODE` in the card's YAML."""
_EXAMPLES = """
    cardtune lint needs-reply.judgment.card
    cardtune lint cards/ --strict --json
"""


def main(arguments: list[str]) -> int:
    parser = new_parser("lint", _DESCRIPTION, _EXAMPLES)
    parser.add_argument("cards", type=Path, nargs="+", metavar="CARD", help="or a folder of them")
    parser.add_argument("--json", action="store_true", help="print one object, for programs")
    parser.add_argument("--strict", action="store_true", help="exit 1 on a warning too")
    add_state_options(parser)
    options = parser.parse_intermixed_args(arguments)
    for path in filter(None, (*options.cards, options.states)):
        if not os.path.exists(path):
            raise InputError("there is no such file or folder", "Check the path", path)
    columns = Columns(options.state_column, options.label_column, options.id_column)
    setup = Setup(options.states, options.labels, columns)

    cards = _cards(options.cards)
    found = [(shown(path), finding) for card in cards for path, finding in _lint(card, setup)]
    errors = sum(finding.severity == "error" for _, finding in found)
    warnings = len(found) - errors
    if options.json:
        findings = [{"path": path, **asdict(finding)} for path, finding in found]
        totals = {"cards": len(cards), "errors": errors, "warnings": warnings}
        print(json.dumps({**totals, "findings": findings}))
    else:
        for path, finding in found:
            print(printable(_line(path, finding)), flush=True)
        tally = f"{count(errors, 'error')} and {count(warnings, 'warning')}"
        warn(f"{tally} in {count(len(cards), 'card')}.")
    return Exit.GATE_FAILED if errors or (warnings and options.strict) else Exit.DONE


def _cards(paths: Sequence[Path]) -> list[Path]:
    cards: dict[str, Path] = {}
    for path in paths:
        found = find_cards(path) if os.path.isdir(path) else [path]
        if not found:  # or a mistyped folder would pass in CI
            raise InputError("there are no cards here", "Name a card, or a folder with some", path)
        for card in found:
            cards.setdefault(os.path.abspath(card), card)
    return list(cards.values())


def _lint(path: Path, setup: Setup) -> Iterator[tuple[Path, Finding]]:
    """Each finding with its file. One bad file does not hide the others' findings."""
    try:
        card = load_card(path)
    except InputError as error:
        yield _failure("bad-card", [error], path)
        return
    findings, unread = _with_states(card, setup)
    for finding in sorted(lint_card(card) + findings, key=lambda finding: finding.line):
        yield path, finding
    if unread:
        yield _failure("bad-states", unread, path)


def _with_states(card: Card, setup: Setup) -> tuple[list[Finding], list[InputError]]:
    try:
        found = setup.read_states(card)
        labels = Labels(card, found.states, read_labels_file(setup.labels_path(card.path)))
    except InputError as error:
        return [], [error]
    return lint_states(card, found.states, labels), found.unreadable


def _failure(code: str, errors: Sequence[InputError], card: Path) -> tuple[Path, Finding]:
    first = errors[0]
    more = f" (and {len(errors) - 1:,} more cannot be read)" if len(errors) > 1 else ""
    return first.path or card, Finding.of(code, first.line, first.cause + more, first.remedy)


def _line(path: str, finding: Finding) -> str:
    mark = "error: " if finding.severity == "error" else ""
    return f"{path}:{finding.line}: {finding.code} {mark}{finding.message}. {finding.remedy}."
