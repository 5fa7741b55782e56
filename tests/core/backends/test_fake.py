from cardtune.core import choose_backend, judge, load_card
from support import PARCEL, TICKET, write


def ask(text):
    card = load_card(write("x.judgment.card", text))
    return judge(card, ["x"], choose_backend(card, "fake"))[0].answers


def test_yes_is_the_first_option_and_the_top_level():
    late, team, heat = (ask(PARCEL) | ask(TICKET)).values()
    assert (late.probability, late.model) == (1, "fake-jev")
    assert (team.value, team.confidence) == ("billing", 1)
    assert team.probabilities == {"billing": 1, "repair": 0, "unsure": 0}
    assert (heat.score, heat.confidence, heat.probabilities) == (2, 1, {"0": 0, "1": 0, "2": 1})


def test_no_is_the_other_end_even_where_a_yes_is_kept(monkeypatch):
    ask(PARCEL)
    monkeypatch.setenv("BBX_JEV_FAKE", "0")
    late, team, heat = (ask(PARCEL) | ask(TICKET)).values()
    assert (late.probability, team.value, heat.score) == (0, "unsure", 0)
