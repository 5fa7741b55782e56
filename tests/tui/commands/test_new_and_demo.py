from pathlib import Path

import pytest

from cardtune.core import load_card, load_states
from cardtune.tui.commands.demo import FIRST_CARD
from support import ROOT, write


def test_a_new_card_can_be_checked_once_it_has_a_state(cardtune):
    assert "cardtune mine/gripe.judgment.card" in cardtune("new", "mine/gripe").stdout
    check = "check", "mine/gripe.judgment.card", "--backend", "fake"
    assert "no states" in cardtune(*check).stderr
    Path("mine/gripe.states/a.txt").write_text("It broke.")
    assert cardtune(*check).returncode == 0


def test_new_never_writes_over_a_card(cardtune):
    card = write("gripe.judgment.card", "mine")
    assert (cardtune("new", "gripe").returncode, card.read_text()) == (2, "mine")


def test_the_demo_copies_every_sample_with_its_labelled_states(cardtune):
    assert cardtune("demo").returncode == 0
    cards = sorted(Path("cardtune-demo/sample_cards").glob("*.card"))
    assert [c.name for c in cards] == sorted(c.name for c in ROOT.glob("sample_cards/*.card"))
    assert Path("cardtune-demo", FIRST_CARD) in cards
    assert not list(Path().rglob("*.py*"))
    for card in cards:
        assert sum(bool(state.labels) for state in load_states(load_card(card))) >= 20


def test_the_demo_never_writes_over_a_file(cardtune):
    card = write(f"here/{FIRST_CARD}", "mine")
    assert (cardtune("demo", "here").returncode, card.read_text()) == (0, "mine")


@pytest.mark.parametrize("arguments", [("new", "file/gripe"), ("demo", "file")])
def test_a_place_that_cannot_be_written_is_named(cardtune, arguments):
    write("file", "")
    done = cardtune(*arguments)
    assert done.returncode == 2
    assert "Error: file" in done.stderr
