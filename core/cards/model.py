"""A card, whatever dialect it was written in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

QuestionType: TypeAlias = Literal["noul", "choice", "score", "number", "text"]
PassageKind: TypeAlias = Literal["body", "instructions", "criterion"]

YES, NO = "true", "false"


@dataclass(frozen=True)
class Question:
    """One thing that a card decides."""

    name: str
    type: QuestionType
    options: tuple[str, ...] = ()
    """`true` and `false`, a choice's names, or a score's levels from `0`."""
    criteria: tuple[str, ...] = ()
    """What each option means, in the same order."""
    instructions: tuple[str, ...] = ()
    line: int = 1

    def typed(self, value: str | None) -> bool | float | str | None:
        """An answer's or a label's value as JSON would have it."""
        if value is None or self.type in ("choice", "text"):
            return value
        if self.type == "noul":
            return value == YES
        return int(value) if value.lstrip("-").isdigit() else float(value)


@dataclass(frozen=True)
class Situation:
    """What the judge is told about its surroundings. The text is empty if nothing is."""

    text: str = ""
    source: str = "none"
    """Where the text came from, in the words of a dry run."""
    path: Path | None = None


@dataclass(frozen=True)
class Passage:
    """A stretch of the card's own prose: `card.text[start:end]`, less any YAML quoting."""

    kind: PassageKind
    text: str
    line: int
    start: int
    end: int
    question: str = ""
    option: str = ""


@dataclass(frozen=True)
class Card:
    """A judge's prompt file, as read."""

    path: Path
    text: str
    questions: tuple[Question, ...]
    body: str = ""
    situation: Situation = Situation()
    model: str | None = None
    passages: tuple[Passage, ...] = ()

    def question(self, name: str) -> Question | None:
        return next((question for question in self.questions if question.name == name), None)

    def instructions(self, question: Question) -> list[str]:
        """All that a judge reads before a question's criteria."""
        shared = [text for text in (self.situation.text, self.body) if text]
        return [*shared, *question.instructions]
