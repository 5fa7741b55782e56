"""A card's situation: the file that it names, or else its box's purpose."""

import os
import re
from pathlib import Path

from ..box import boundary, find_box, resolve_ref
from ..errors import InputError, shown
from ..files import read_text
from ..limits import CARD_BYTES
from ..text import trim, unix_lines
from ..yaml_tree import Node
from .model import Situation

BRIEFING = "_content/briefing.briefing.card"
_PURPOSE = re.compile(r"\{%\s*purpose\s*%\}(.*?)\{%\s*/purpose\s*%\}", re.DOTALL)
_PLACEHOLDER = "What this box is for."


class SituationError(InputError):
    """The card is sound, and saving the file at `wanted` would mend it."""

    wanted: Path


def find_situation(card: Path, ref: Node | None) -> Situation:
    if ref is not None:
        return _from_ref(card, ref)
    if box := find_box(card.parent.resolve()):
        return _from_briefing(box / BRIEFING)
    return Situation(source="none (the card names none, and is not in a box)")


def _from_ref(card: Path, ref: Node) -> Situation:
    root = boundary(card)
    path = resolve_ref(ref.string(), card)
    if path is None:
        raise ref.fault(f"the situation `{ref.value}` is outside {root}", "Move the file inside")
    try:
        text = _read(path)
    except InputError as error:
        cause = f"the situation {shown(path)} cannot be used: {error.cause}"
        remedy = error.remedy
        if not os.path.exists(path):
            remedy = f"A ref starts at the card's folder or, with a leading /, at {root}"
        fault = SituationError(cause, remedy, line=ref.line)
        fault.wanted = path
        raise fault from None
    return Situation(trim(text), path.relative_to(root).as_posix(), path)


def _from_briefing(path: Path) -> Situation:
    found = _PURPOSE.search(_read(path)) if path.is_file() else None
    purpose = trim(found[1]) if found else ""
    if purpose in ("", _PLACEHOLDER):
        return Situation("", f"none (the root briefing {BRIEFING} has no purpose statement)", path)
    return Situation(purpose, f"the root briefing's purpose ({BRIEFING})", path)


def _read(path: Path) -> str:
    return unix_lines(read_text(path, CARD_BYTES))
