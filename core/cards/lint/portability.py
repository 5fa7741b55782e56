"""What we accept and Bee Box, Oumi or the provider would not, and a model that will not last."""

import re
from collections.abc import Iterator

from ...backends.chat_engines import HOSTS, NEEDS_A_SERVER
from ...backends.pricing import guess_tokens
from ...text import suggest
from .. import SUFFIX
from ..model import Card
from .findings import Finding
from .places import key_line, state_line

_LEVELS = 10
_OPTIONS = 255
_TOKENS_WITH_LONGEST_QUESTION = 32_768
_TOKENS_IN_ALL = 65_536
_FENCE = re.compile(r"\ufeff?---[ \t]*\r?\n")
_ALIAS = re.compile(r"[-:/@]latest$|\bjev-preview$")
_ENGINES = (*HOSTS, "ANTHROPIC", *sorted(NEEDS_A_SERVER))


def portability_findings(card: Card) -> Iterator[Finding]:
    yield from _oumi(card) if card.scored else _bee_box(card)
    if card.model and _ALIAS.search(card.model):
        line = key_line(card, "model_name" if card.scored else "model")
        yield Finding.of("moving-model", line, f"`{card.model}` changes with each release")


def tokens_left(card: Card) -> int:
    """About how long a state Jev can take with this card."""
    shared = guess_tokens(card.situation.text + card.body)  # sent again with every question
    sizes = [shared + guess_tokens(" ".join(q.instructions + q.criteria)) for q in card.questions]
    return min(_TOKENS_WITH_LONGEST_QUESTION - max(sizes), _TOKENS_IN_ALL - sum(sizes))


def _bee_box(card: Card) -> Iterator[Finding]:
    if not _FENCE.match(card.text):
        yield Finding.of("no-opening-fence", 1, "bbx refuses a card that does not open with `---`")
    if not card.path.name.endswith(SUFFIX):
        yield Finding.of("file-name", 1, f"bbx refuses a card whose name does not end {SUFFIX}")
    if card.model in ("jev", "typesafe/jev"):
        message = f"neither OpenRouter nor TypeSafe knows `{card.model}`"
        yield Finding.of("unknown-model", key_line(card, "model"), message)
    if tokens_left(card) <= 0:
        message = "the card alone is over Jev's token limit"
        yield Finding.of("card-too-long", state_line(card), message)
    for question in card.questions:
        most, noun = (_LEVELS, "levels") if question.type == "score" else (_OPTIONS, "options")
        if len(question.options) > most:
            message = f"`{question.name}` has {len(question.options)} {noun}, and Jev takes {most}"
            yield Finding.of(f"too-many-{noun}", question.line, message)


def _oumi(card: Card) -> Iterator[Finding]:
    for departure in card.departures:
        yield Finding.of("oumi-refuses", departure.line, departure.message)
    if (engine := card.engine) and engine.name not in _ENGINES:
        message = f"`{engine.name}` is not an engine"
        yield Finding.of("unknown-engine", engine.line, message, suggest(engine.name, _ENGINES))
