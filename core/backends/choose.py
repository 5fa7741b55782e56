"""Which backend answers, with which model and key. None ever stands in for another unasked."""

import os
import re
from dataclasses import dataclass, replace

from ..cards import Card
from ..errors import InputError, Unconfigured
from ..text import suggest
from .base import Backend
from .fake import Fake
from .local import Local
from .systemone import ROUTES, SystemOne
from .transport import Policy, Transport, join_url

BACKENDS = {
    "local": "A small model on this computer. No key; a 378 MB download, once.",
    "openrouter": "Jev, as Bee Box sends it. Needs OPENROUTER_API_KEY.",
    "typesafe": "Jev at TypeSafe, or any compatible server. Needs TYPESAFE_API_KEY or a base URL.",
    "fake": "A fixed yes or no. Nothing is judged.",
}
CONCURRENCY = 8


@dataclass(frozen=True)
class Choice:
    """What the user has said about the backend. The card and the environment fill in the rest."""

    name: str | None = None
    base_url: str | None = None
    model: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    fake_yes: bool | None = None


def backend_for(card: Card, choice: Choice) -> Backend:
    """A backend that is ready to send. Raises Unconfigured if it is not."""
    return _build(card, replace(choice, name=chosen_name(card, choice)), sending=True)


def preview_backend(card: Card, choice: Choice) -> Backend:
    """A backend to build requests and find kept answers with, which needs no key."""
    try:
        name = chosen_name(card, choice)
    except InputError:
        name = "openrouter"
    return _build(card, replace(choice, name=name), sending=False)


def chosen_name(card: Card, choice: Choice) -> str:
    if choice.name:
        return choice.name
    if _fake_setting() is not None:
        return "fake"
    for name, route in ROUTES.items():
        if os.environ.get(route.key_variable, "").strip():
            return name
    remedy = (
        "Set OPENROUTER_API_KEY or TYPESAFE_API_KEY, or pass --backend local, which needs no key"
    )
    raise Unconfigured("no backend is chosen", remedy)


def _build(card: Card, choice: Choice, *, sending: bool) -> Backend:
    if choice.name == "fake":
        yes = _fake_setting() is not False if choice.fake_yes is None else choice.fake_yes
        return Fake(yes, _build(card, Choice("openrouter", model=choice.model), sending=False))
    if choice.name == "local":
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


def read_key(variable: str, *, required: bool) -> str:
    key = os.environ.get(variable, "").strip()
    if required and not key:
        raise Unconfigured(f"{variable} is not set", "Set it, or choose another backend")
    if not re.fullmatch("[!-~]*", key):
        raise Unconfigured(f"{variable} holds a space or an odd character", "Copy the key again")
    return key


def _refuse_openrouter_id(model: str) -> None:
    if found := re.fullmatch(r"~?typesafe/jev(?:-(\d+\.\d+)(?:-\d+)?|-latest)?", model):
        meant = f"jev-{found[1]}.0" if found[1] else "jev-latest"
        raise InputError(f"`{model}` is OpenRouter's id", f"For TypeSafe, pass --model {meant}")


def _fake_setting() -> bool | None:
    setting = os.environ.get("BBX_JEV_FAKE", "")
    if setting not in ("", "0", "1"):
        raise InputError(f"BBX_JEV_FAKE is `{setting}`", "Set it to 1 or 0, or unset it")
    return setting == "1" if setting else None
