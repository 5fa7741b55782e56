"""cardtune's judging engine. What `__all__` names is public, and keeps working; the rest is not."""

from importlib import import_module
from typing import TYPE_CHECKING

from .answers import Answer, Call
from .backends import Backend
from .cards import Card, Question, load_card
from .engine import Judgment
from .errors import BackendError, CardError, CardtuneError, InputError, StoreError
from .findings.ledger import Fold, fold_ledger
from .states import State

if TYPE_CHECKING:
    from .library import choose_backend, decide, judge, judge_async, load_states, measure_judgments
    from .measure.measures import Measures

__all__ = [
    "Answer",
    "Backend",
    "BackendError",
    "Call",
    "Card",
    "CardError",
    "CardtuneError",
    "Fold",
    "InputError",
    "Judgment",
    "Measures",
    "Question",
    "State",
    "StoreError",
    "choose_backend",
    "decide",
    "fold_ledger",
    "judge",
    "judge_async",
    "load_card",
    "load_states",
    "measure_judgments",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Every command passes through here, and most need nothing that the library imports."""
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module(".library", __name__), name)
