"""The object that `check --json` prints. Its keys are a promise: add, but never change."""

from typing import Any

from ...core.measure.agreement import share
from ...core.tuning import Tuning


def summary(tuning: Tuning, calls: int) -> dict[str, Any]:
    results = tuning.results
    return {
        "states": len(results.states),
        "calls": calls,
        "failed": results.total.unanswered,
        "questions": {q.name: _question(tuning, q.name) for q in tuning.card.questions},
    } | ({"passed": [state.id for state in results.having("passed")]} if results.conditions else {})


def _question(tuning: Tuning, name: str) -> dict[str, Any]:
    right = [label == answer.value for label, answer in tuning.results.pairs(name)]
    return {
        "labelled": len(right),
        "correct": sum(right),
        "accuracy": share(sum(right), len(right)),
    }
