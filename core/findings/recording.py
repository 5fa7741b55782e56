"""What a judge saw of each tool result, rebuilt from a recording's history, events and ledger."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

from .ledger import STANDINGS, fold_ledger
from .tool_result import ToolResult, as_text

T = TypeVar("T")
Sighting: TypeAlias = dict[str, Any]
"""What one part of a recording knows of one result, under the ledger's names."""


def tool_results(recording: Mapping[str, Any]) -> list[ToolResult]:
    shared = _object(_object(recording.get("snapshot")).get("sharedState"))
    ledger = _objects(shared.get("findingsLedger"))
    latest = shared.get("userMessage")
    history = _by_call(_from_history(_objects(shared.get("history")), latest))
    events = _by_call(_from_events(_objects(recording.get("events"))))
    batch = _by_call([{**row, "question": latest} for row in _objects(shared.get("toolResults"))])
    bases = _by_call([row for row in ledger if row.get("kind") == "basis"])
    rated = ("judgment", "judgment-error", "standing")
    ratings = _by_call([r for r in ledger if r.get("kind") in rated and not r.get("unknownId")])
    fold = fold_ledger(ledger)

    # Ids can come round again in a later turn, so the parts are lined up from the newest.
    order = [call for call in (*events, *ratings) if call not in history and call not in batch]
    calls = [
        *dict.fromkeys(order),
        *history.order,
        *(call for call in batch if call not in history),
    ]
    left = Counter(calls)
    results = []
    for call in calls:
        left[call] -= 1
        back, newest = left[call], left[call] == 0
        told, event, last, basis = (
            part.nth(call, back) for part in (history, events, batch, bases)
        )
        judgment = fold.judgments.get(call, {}) if newest else {}
        standing = fold.standings.get(call, {}) if newest else {}
        rating = ratings.nth(call, back)
        result = next(
            (s["result"] for s in (told, last, event) if s.get("result") is not None), None
        )
        results.append(
            ToolResult(
                call_id=call,
                tool=_first(str, "toolName", judgment, basis, told, last, event, rating) or "",
                question=_first(str, "question", event, told, last, {"question": latest}) or "",
                result=None if result is None else as_text(result),
                iteration=_first(int, "iteration", judgment, basis, event, told, rating) or 1,
                proposition=_first(str, "proposition", basis),
                predicts=_first(str, "predicts", basis),
                turn=_first(int, "turn", judgment, basis, standing),
                standing=standing["standing"] if standing.get("standing") in STANDINGS else None,
                judgment=judgment if judgment.get("standing") in STANDINGS else None,
            )
        )
    return results


class _ByCall(dict[str, list[Sighting]]):
    order: list[str]

    def nth(self, call: str, back: int) -> Sighting:
        sightings = self.get(call, [])
        return sightings[-1 - back] if back < len(sightings) else {}


def _by_call(sightings: list[Sighting]) -> _ByCall:
    grouped = _ByCall()
    named = [s for s in sightings if isinstance(s.get("toolCallId"), str)]
    grouped.order = [sighting["toolCallId"] for sighting in named]
    for sighting in named:
        grouped.setdefault(sighting["toolCallId"], []).append(sighting)
    return grouped


def _from_history(messages: list[Sighting], latest_question: object) -> list[Sighting]:
    sightings = []
    names: dict[str, object] = {}
    question, iteration = None, 0
    last_asked = max((i for i, m in enumerate(messages) if m.get("role") == "user"), default=-1)
    for place, message in enumerate(messages):
        if message.get("role") == "user":
            question, iteration = message.get("content"), 0
        elif message.get("role") == "assistant":
            iteration += 1
            names |= {str(c.get("id")): c.get("name") for c in _objects(message.get("toolCalls"))}
        elif message.get("role") == "tool":
            call = message.get("toolCallId")
            sightings.append(
                {
                    "toolCallId": call,
                    "toolName": message.get("toolName") or names.get(str(call)),
                    "result": message.get("content"),
                    "question": (place > last_asked and latest_question) or question,
                    "iteration": iteration or None,
                }
            )
    return sightings


def _from_events(events: list[Sighting]) -> list[Sighting]:
    sightings = []
    started: dict[str, Sighting] = defaultdict(dict)
    question = None
    for event in events:
        kind, payload = event.get("type"), _object(event.get("payload"))
        call = str(payload.get("toolCallId"))
        if kind == "agentfootprint.agent.turn_start":
            question = payload.get("userPrompt")
        elif kind == "agentfootprint.stream.tool_start":
            started[call] = payload
        elif kind == "agentfootprint.stream.tool_end":
            sightings.append(started[call] | payload | {"question": question})
    return sightings


def _first(kind: type[T], key: str, *sightings: Mapping[str, Any]) -> T | None:
    return next((s[key] for s in sightings if type(s.get(key)) is kind), None)


def _object(value: object) -> Sighting:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Sighting]:
    """None, where a part is absent or redacted."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
