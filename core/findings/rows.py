"""A judgment as the row that agentfootprint would have written."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..answers import Answer, Call
from ..backends.systemone_reply import salvage
from ..cards import Card
from ..engine import Judgment
from ..errors import CardError
from ..text import listed
from .ledger import STANDING, STANDINGS, TESTS_SUBJECT
from .tool_result import ToolResult


def check_card(card: Card) -> None:
    question = card.question(STANDING)
    if question is None or question.type != "choice" or not set(question.options) <= set(STANDINGS):
        remedy = f"Ask a choice named `{STANDING}`, with the options {listed(STANDINGS)}"
        line = question.line if question else None
        raise CardError("the card does not ask for a standing", remedy, card.path, line)


def judgment_row(
    card: Card, backend: str, result: ToolResult, judgment: Judgment, calls: Sequence[Call]
) -> dict[str, Any]:
    """`calls` are those behind the judgment, whether made now or kept."""
    standing = judgment.answers.get(STANDING)
    if standing is None and (saved := _salvaged(card, calls)):
        standing, calls = saved
    identity = {"toolCallId": result.call_id, "toolName": result.tool, "source": "judge"}
    latency = round(sum(call.latency_ms for call in calls))
    if standing is None or standing.value is None:
        status = next((c.status for c in calls if c.error and c.status != 200), None)
        message = judgment.error or (standing.remark if standing else "the run stopped first")
        row = {"kind": "judgment-error", **identity, "judge": {"name": backend}, "status": status}
        return _known(
            row | {"message": message, "latencyMs": latency, "iteration": result.iteration}
        )

    tests = judgment.answers.get(TESTS_SUBJECT)
    verdict = {
        "kind": "judgment",
        **identity,
        "judge": {"name": backend, "model": standing.model},
        "against": "proposition" if result.proposition else "question",
        "standing": standing.value,
        "probabilities": dict(standing.distribution),
        "confidence": standing.confidence,
    }
    return verdict | _known(
        {
            "testsSubject": tests.probability if tests else None,
            "usage": _usage(calls),
            "latencyMs": latency,
            "clipped": result.clipped or None,
            "iteration": result.iteration,
            "turn": result.turn,
        }
    )


def _salvaged(card: Card, calls: Sequence[Call]) -> tuple[Answer, list[Call]] | None:
    """agentfootprint needs only the standing, and lets a reply leave an option unscored."""
    question = card.question(STANDING)
    for call in calls:
        if question and call.status == 200 and (read := salvage(question, call.reply)):
            tokens = {"input_tokens": read.input_tokens, "output_tokens": read.output_tokens}
            return read.answers[STANDING], [replace(call, **tokens)]  # type: ignore[arg-type]
    return None


def _usage(calls: Sequence[Call]) -> dict[str, int] | None:
    if not calls or any(None in (call.input_tokens, call.output_tokens) for call in calls):
        return None
    return {
        "inputTokens": sum(call.input_tokens or 0 for call in calls),
        "outputTokens": sum(call.output_tokens or 0 for call in calls),
    }


def _known(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
