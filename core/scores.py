"""The scores that an Oumi judge gives to answers and to rows. Other cards have none."""

from collections.abc import Mapping

from .answers import Answer
from .cards import YES, Card, Question


def field_score(card: Card, question: Question, answer: Answer | None) -> float | None:
    if answer is None:
        return None
    if question.scores and not card.rule:
        return None if answer.score_name is None else question.scores.get(answer.score_name)
    if question.type == "noul" and answer.value is not None:
        return float(answer.value == YES)
    return None


def aggregate(card: Card, answers: Mapping[str, Answer]) -> float | None:
    """A rubric's score. One unread criterion voids it; one that does not apply is left out."""
    if any(q.name not in answers or answers[q.name].value is None for q in card.questions):
        return None
    scored = ((field_score(card, q, answers[q.name]), q.weight) for q in card.questions)
    pairs = [(score, weight) for score, weight in scored if score is not None]
    weights = sum(weight for _, weight in pairs)
    if card.aggregation == "weighted_mean" and weights:
        return sum(score * weight for score, weight in pairs) / weights
    if card.aggregation == "min" and pairs:
        return min(score for score, _ in pairs)
    if card.aggregation == "all" and pairs:
        return float(all(score == 1 for score, _ in pairs))
    return None


def row_score(card: Card, answers: Mapping[str, Answer]) -> float | None:
    if card.aggregation not in (None, "none"):
        return aggregate(card, answers)
    question = card.question("judgment") if card.scored else None
    return field_score(card, question, answers.get(question.name)) if question else None
