"""cardtune's judging engine. What `__all__` names is public, and keeps working; the rest is not."""

from .answers import Answer, Call
from .backends import Backend
from .cards import Card, Question, load_card
from .engine import Judgment
from .errors import BackendError, CardError, CardtuneError, InputError, StoreError
from .library import choose_backend, decide, judge, judge_async, load_states
from .states import State

__all__ = [
    "Answer",
    "Backend",
    "BackendError",
    "Call",
    "Card",
    "CardError",
    "CardtuneError",
    "InputError",
    "Judgment",
    "Question",
    "State",
    "StoreError",
    "choose_backend",
    "decide",
    "judge",
    "judge_async",
    "load_card",
    "load_states",
]
