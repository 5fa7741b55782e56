"""Bee Box's fake: a fixed yes or no, for trying everything but the judgment."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from ..cards import Card, Question
from ..states import State
from ..text import compact
from .base import Backend, Loan, Reading, Reply, Request, Send
from .systemone_reply import read_reply, write_answer


class Fake(Backend):
    name = "fake"
    model = "fake-jev"
    fake = True
    caveat = "These answers are fake, and enter no measure."

    def __init__(self, yes: bool, real: Backend) -> None:
        """`real` is never called: it only shows what would have been sent."""
        self.yes = yes
        self.endpoint = f"fake:{'yes' if yes else 'no'}"
        self._real = real

    def ask(self, card: Card, question: Question) -> object:
        return self._real.ask(card, question)

    def requests(self, card: Card, state: State, questions: Sequence[Question]) -> list[Request]:
        return self._real.requests(card, state, questions)

    @asynccontextmanager
    async def connect(self, loan: Loan) -> AsyncIterator[Send]:
        async def send(state: State, request: Request) -> Reply:
            answers = {q.name: write_answer(q, self._certainty(q)) for q in request.questions}
            return Reply(compact({"model": self.model, "answers": answers}))

        yield send

    def read(self, card: Card, request: Request, reply: Reply) -> Reading:
        return read_reply(request.questions, reply, None)

    def _certainty(self, question: Question) -> list[float]:
        """Yes is the first option or the highest level; no is the other end."""
        first = self.yes != (question.type == "score")
        chosen = question.options[0 if first else -1]
        return [int(option == chosen) for option in question.options]

    def __str__(self) -> str:
        return f"fake · always {'yes' if self.yes else 'no'}"
