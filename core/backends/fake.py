"""Bee Box's fake: a fixed yes or no, for trying everything but the judgment."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from ..answers import Call
from ..cards import Card, Question
from ..cards.oumi.wording import write_reply
from ..states import State
from ..text import compact
from .base import Backend, Loan, Reading, Reply, Request, Send, Transcript
from .prompted import answers_in
from .rule import rule_output
from .systemone_reply import read_reply, write_answer

_TEXT = "This answer is fake."


class Fake(Backend):
    name = "fake"
    model = "fake-jev"
    fake = True
    caveat = "These answers are fake, and enter no measure."

    def __init__(self, yes: bool, real: Backend, card: Card) -> None:
        """`real` is never called: it only shows what would have been sent."""
        self.fake_yes = yes
        self.endpoint = f"fake:{'yes' if yes else 'no'}"
        self._real = real
        self._card = card

    def ask(self, card: Card, question: Question) -> object:
        return self._real.ask(card, question)

    def requests(self, card: Card, state: State, questions: Sequence[Question]) -> list[Request]:
        return self._real.requests(card, state, questions)

    @asynccontextmanager
    async def connect(self, loan: Loan) -> AsyncIterator[Send]:
        async def send(state: State, request: Request) -> Reply:
            if self._card.scored:
                return Reply(self._written(self._card))
            answers = {q.name: write_answer(q, self._certainty(q)) for q in request.questions}
            return Reply(compact({"model": self.model, "answers": answers}))

        yield send

    def read(self, card: Card, request: Request, reply: Reply) -> Reading:
        if card.scored:
            return Reading(answers_in(card, Transcript(reply.text), self.model), self.model)
        return read_reply(request.questions, reply, None)

    def transcript(self, call: Call) -> Transcript | None:
        return Transcript(call.reply) if self._card.scored else None

    def _written(self, card: Card) -> str:
        """The reply that the card's own prompt asks for."""
        if card.rule:
            return rule_output(bool(self.fake_yes))
        values = {}
        for q in card.questions:
            if q.explanation_key and card.reply_format != "raw":
                values[q.explanation_key] = _TEXT
            ends = {"noul": ("Yes", "No"), "number": ("1", "0"), "choice": q.options}
            values[q.name] = ends.get(q.type, (_TEXT,))[0 if self.fake_yes else -1]
        return write_reply(values, str(card.reply_format))

    def _certainty(self, question: Question) -> list[float]:
        """Yes is the first option or the highest level; no is the other end."""
        first = self.fake_yes != (question.type == "score")
        chosen = question.options[0 if first else -1]
        return [int(option == chosen) for option in question.options]

    def __str__(self) -> str:
        return f"fake · always {'yes' if self.fake_yes else 'no'}"
