"""Which backend answers, with which model and key. None ever stands in for another unasked."""

import os
import re
from dataclasses import replace

from ..cards import Card
from ..errors import InputError, Unconfigured
from ..text import suggest
from .base import CONCURRENCY, Backend, Choice
from .fake import Fake
from .keys import read_key
from .systemone import ROUTES, SystemOne
from .transport import Policy, Transport, join_url

BACKENDS = {
    "local": "A small model on this computer. No key; a 378 MB download, once.",
    "openrouter": "Jev, as Bee Box sends it. Needs OPENROUTER_API_KEY.",
    "typesafe": "Jev at TypeSafe, or any compatible server. Needs TYPESAFE_API_KEY or a base URL.",
    "openai": "A chat model at OpenAI, or on any compatible server. Needs a model.",
    "anthropic": "A chat model at Anthropic. Needs ANTHROPIC_API_KEY and a model.",
    "fake": "A fixed yes or no. Nothing is judged.",
}


def backend_for(card: Card, choice: Choice) -> Backend:
    """A backend that is ready to send. Raises Unconfigured if it is not."""
    return _build(card, replace(choice, name=chosen_name(card, choice)), sending=True)


def preview_backend(card: Card, choice: Choice) -> Backend:
    """A backend to build requests and find kept answers with, which needs no key."""
    try:
        name = chosen_name(card, choice)
    except InputError:
        name = _own_name(card) or "openrouter"
    return _build(card, replace(choice, name=name), sending=False)


def chosen_name(card: Card, choice: Choice) -> str:
    if choice.name:
        return choice.name
    if _fake_setting() is not None:
        return "fake"
    if own := _own_name(card):
        return own
    for name, route in ROUTES.items():
        if os.environ.get(route.key_variable, "").strip():
            return name
    remedy = (
        "Set OPENROUTER_API_KEY or TYPESAFE_API_KEY, or pass --backend local, which needs no key"
    )
    raise Unconfigured("no backend is chosen", remedy)


def _own_name(card: Card) -> str | None:
    return "rule" if card.rule else card.engine.backend if card.engine else None


def _build(card: Card, choice: Choice, *, sending: bool) -> Backend:
    """Each is imported only if it is chosen: together they would slow every start."""
    if choice.name == "fake":
        yes = _fake_setting() is not False if choice.fake_yes is None else choice.fake_yes
        real = Choice(_own_name(card) or "openrouter", model=choice.model)
        return Fake(yes, _build(card, real, sending=False), card)
    if card.rule:
        from .rule import Regex

        return Regex()
    if choice.name in ("openai", "anthropic"):
        from .choose_chat import chat_backend

        return chat_backend(choice.name, card, choice, sending=sending)
    if card.prompt and choice.name in BACKENDS:
        cause = f"{choice.name} answers judgment cards, and this is a prompt for a chat model"
        raise InputError(cause, "Use the card's own engine, openai, anthropic or fake")
    if choice.name == "local":
        from .local import Local

        return Local(choice.model)
    if choice.name in ROUTES:
        return _systemone(choice.name, card, choice, sending)
    raise InputError(f"there is no backend `{choice.name}`", suggest(str(choice.name), BACKENDS))


def _systemone(name: str, card: Card, choice: Choice, sending: bool) -> Backend:
    route = ROUTES[name]
    model = choice.model or card.model or route.model
    if name == "typesafe":
        _refuse_openrouter_id(model)
    key = read_key(route.key_variable, required=not choice.base_url) if sending else ""
    transport = Transport(
        join_url(choice.base_url or route.base_url, route.path),
        {"Authorization": f"Bearer {key}"} if key else {},
        key,
        Policy(timeout=choice.timeout or Policy.timeout),
    )
    return SystemOne(name, model, transport, choice.concurrency or CONCURRENCY)


def _refuse_openrouter_id(model: str) -> None:
    if found := re.fullmatch(r"~?typesafe/jev(?:-(\d+\.\d+)(?:-\d+)?|-latest)?", model):
        meant = f"jev-{found[1]}.0" if found[1] else "jev-latest"
        raise InputError(f"`{model}` is OpenRouter's id", f"For TypeSafe, pass --model {meant}")


def _fake_setting() -> bool | None:
    setting = os.environ.get("BBX_JEV_FAKE", "")
    if setting not in ("", "0", "1"):
        raise InputError(f"BBX_JEV_FAKE is `{setting}`", "Set it to 1 or 0, or unset it")
    return setting == "1" if setting else None
