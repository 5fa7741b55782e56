import subprocess
import sys

import pytest

from cardtune import core
from cardtune.core import InputError, State, choose_backend, judge, judge_async, load_states
from support import PARCEL, write


@pytest.fixture
def card():
    return core.load_card(write("x.judgment.card", PARCEL))


@pytest.fixture
def backend(card, server):
    return choose_backend(card, "typesafe", base_url=server.url)


def test_there_is_one_judgment_for_each_state_in_order(card, backend, server):
    judgments = judge(card, iter(["delayed", {"note": "fine"}, State.of("delayed", "b")]), backend)
    assert [j.answers["late"].value for j in judgments] == ["true", "false", "true"]
    assert (judgments[2].state.id, len(server.received)) == ("b", 2)
    assert judge(card, [], backend) == []


def test_kept_answers_are_reused_unless_fresh(card, backend):
    judgments = [judge(card, ["x"], backend, fresh=fresh)[0] for fresh in (False, False, True)]
    assert [(len(j.calls), len(j.answers)) for j in judgments] == [(1, 1), (0, 1), (1, 1)]


async def test_it_works_inside_a_running_loop(card, backend):
    [judgment] = await judge_async(card, ["delayed"], backend)
    assert judgment.answers["late"].probability == 0.9


def test_states_come_with_the_labels_that_count(card):
    write("x.states.jsonl", [{"id": id, "state": id, "label": "Yes"} for id in "ab"])
    write("x.labels.yaml", "version: 1\nstates:\n  - id: b\n    labels: {late: false}\n")
    assert [state.labels for state in load_states(card)] == [{"late": "true"}, {"late": "false"}]


def test_absent_or_unreadable_states_are_an_input_error(card):
    with pytest.raises(InputError, match="has no states"):
        load_states(card)
    with pytest.raises(InputError, match=r"bad\.jsonl:2"):
        load_states(card, write("bad.jsonl", '{"state": "a"}\n{oops\n'))


def test_importing_it_loads_nothing_heavy():
    script = "import sys; from cardtune.core import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"textual", "rich", "httpx", "numpy", "huggingface_hub"} & set(loaded)
