"""What is wrong with a card, found without asking a model."""

from collections.abc import Sequence

from ...states import State
from ...states.labels import Labels
from ..model import Card
from .findings import RULES, Finding
from .kept import state_findings
from .portability import portability_findings
from .questions import question_findings
from .silence import bad_comments, unsilenced
from .wording import wording_findings

__all__ = ["RULES", "Finding", "lint_card", "lint_states"]


def lint_card(card: Card) -> list[Finding]:
    """Findings about the card alone, by line. Quick enough for every keystroke."""
    checks = (portability_findings, question_findings, wording_findings, bad_comments)
    return unsilenced(card, [finding for check in checks for finding in check(card)])


def lint_states(card: Card, states: Sequence[State], labels: Labels) -> list[Finding]:
    """At most one finding for each rule, which names a few states. Lines are the card's."""
    return unsilenced(card, state_findings(card, states, labels))
