"""`judge dataset` and `judge conversations`. A subprocess is used where the process matters."""

import json
import os
import signal
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from cardtune.tui.commands import dataset
from support import COMMAND, ROOT, read_jsonl, write
from support.server import Response, completion

CONFIG = """\
judge_params:
  system_instruction: Is it good?
  prompt_template: "{response}"
  include_explanation: true
inference_config:
  engine: REMOTE
  model: {model_name: m}
  remote_params:
    api_url: URL
"""
FLAGS = ["-c", "judge.yaml", "--input", "rows.jsonl"]
OUT = [*FLAGS, "--output", "out.jsonl"]
KEY = "sk-0123456789abcdefghij"


def model(body):
    text = body["messages"][-1]["content"]
    if text == "refuse":
        return Response({"error": {"message": "No thanks."}}, 400)
    verdict = "Maybe" if text == "waffle" else "Yes" if "good" in text else "No"
    return completion(f"<explanation>a[i] [/INST]</explanation><judgment>{verdict}</judgment>")


def rows(*texts):
    write("rows.jsonl", [{"response": text} for text in texts])


def asked(server):
    return sorted(body["messages"][-1]["content"] for body in server.bodies)


def verdicts():
    return [line["field_values"]["judgment"] for line in read_jsonl("out.jsonl")]


@pytest.fixture(autouse=True)
def files(isolated, server, monkeypatch, tmp_path):
    monkeypatch.setenv("OUMI_DIR", str(tmp_path / "fetched"))
    monkeypatch.setenv("CARDTUNE_OUMI_URL", server.url)
    monkeypatch.setenv("COLUMNS", "160")
    server.respond = model
    write("judge.yaml", CONFIG.replace("URL", server.url))
    rows("good", "bad", "so good")


@pytest.fixture
def run(capsys):
    def run(*arguments, kind="dataset"):
        code = dataset.main([kind, *arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


def cells(out):
    lines = out.replace("┃", "│").splitlines()
    return [[cell.strip() for cell in line.split("│")] for line in lines if "│" in line]


def test_the_installed_command_prints_oumis_table_and_overall_score(cardtune):
    done = cardtune("judge", "dataset", *FLAGS)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Overall Score: 66.67%" in done.stdout and "Judge Results" in done.stdout
    assert cells(done.stdout)[:3] == [
        ["explanation", "judgment", "Score"],
        ["a[i] [/INST]", "True", "1.00"],
        ["a[i] [/INST]", "False", "0.00"],
    ]


@pytest.mark.parametrize("flag", ["--raw", "--display-raw-output"])
def test_raw_adds_a_column(flag, run):
    header, first, *_ = cells(run(*FLAGS, flag).out)
    assert header[-1] == "Raw Output" and first[-1].endswith("<judgment>Yes</judgment>")


@pytest.mark.parametrize("flag", ["--output", "--output-file"])
def test_an_output_file_takes_the_tables_place(flag, run):
    done = run(*FLAGS, flag, "out.jsonl")
    assert done.out == "Overall Score: 66.67%\nResults saved to out.jsonl\n"
    assert verdicts() == [True, False, True]


def test_a_rubrics_table_leaves_out_its_explanations(run):
    card, states = "sample_cards/support-reply.yaml", "sample_states/support-reply.jsonl"
    done = run("-c", str(ROOT / card), "--input", str(ROOT / states), "--backend", "fake")
    header, first, *_ = cells(done.out)
    assert (header, first) == (
        ["answers", "discreet", "tone", "Score"],
        ["True", "True", "warm", "1.00"],
    )
    assert "3 explanation fields are left out" in done.out and "fake" in done.err


def test_overrides_and_backend_options_reach_the_request(run, server):
    prefix = "--inference_config.generation"
    run(*OUT, f"{prefix}.seed", "-3", f"{prefix}.temperature=0.5", "--model", "other")
    assert {(b["seed"], b["temperature"], b["model"]) for b in server.bodies} == {
        (-3, 0.5, "other")
    }


@pytest.mark.parametrize("arguments", [FLAGS[:2], [*FLAGS, "--nope"], [*FLAGS, "--a.b"]])
def test_a_usage_error_exits_2(arguments, run):
    with pytest.raises(SystemExit, match="2"):
        run(*arguments)


def test_a_dry_run_prints_what_a_run_then_sends(run, server):
    printed = run(*OUT, "--dry-run").out.splitlines()
    assert not (server.received or os.path.exists("out.jsonl"))
    run(*OUT)
    assert sorted(printed) == sorted(request.raw.decode() for request in server.received)


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ('{"response": "refuse"}', "HTTP 400: No thanks."),
        ('{"other": "good"}', "has no `response`"),
        ('{"response": ', "not JSON"),
        ("7", "neither an object nor text"),
    ],
)
def test_a_bad_row_keeps_its_place_and_costs_no_other(line, error, run):
    write("rows.jsonl", f'{{"response": "good"}}\n{line}\n{{"response": "bad"}}\n')
    done = run(*OUT)
    assert (done.code, verdicts()) == (1, [True, None, False])
    assert [error in line.get("error", "") for line in read_jsonl("out.jsonl")] == [0, 1, 0]
    assert "row 2 (rows.jsonl:2)" in done.err and error in done.err
    assert "withheld: 1 of 3 rows" in done.out and "the others is 50.00%" in done.out


def test_an_unread_reply_is_named_and_is_no_failure(run):
    rows("good", "waffle")
    done = run(*FLAGS)
    assert (done.code, cells(done.out)[2][1:]) == (0, ["None", "N/A"])
    assert "row 2 (rows.jsonl:2): Unparsed: `Maybe` is not yes or no" in done.err


def test_a_rerun_asks_only_what_failed_and_fresh_asks_all(run, server):
    rows("good", "refuse", "good")
    both = ["good", "refuse"]
    for flags, expected in ([], both), ([], ["refuse"]), (["--fresh"], both):
        server.received.clear()
        run(*OUT, *flags)
        assert (asked(server), verdicts()) == (expected, [True, None, True])


@pytest.mark.parametrize(("blow", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_stops_leaves_the_old_output_and_resumes(blow, code, run, server):
    def hold_the_third(body):
        if len(server.received) == 2:
            server.open.clear()
        return model(body)

    rows(*(f"good {n}" for n in range(6)))
    write("out.jsonl", "old\n")
    server.respond = hold_the_third
    with subprocess.Popen(
        [COMMAND, "judge", "dataset", *OUT, "--concurrency", "1"],
        stderr=subprocess.PIPE,
        # A runner that was started in the background passes on a deafness to Ctrl-C.
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    ) as process:
        server.wait_for(3)
        process.send_signal(blow)
        if any(b"Ctrl-C again leaves now" in line for line in process.stderr):
            process.send_signal(blow)
        assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, len(server.received)) == (code, 3)
    assert Path("out.jsonl").read_text() == "old\n"
    assert sorted(os.listdir()) == ["judge.yaml", "out.jsonl", "rows.jsonl"]

    server.respond = model
    server.received.clear()
    server.open.set()
    assert (run(*OUT).code, verdicts()) == (0, [True] * 6)
    assert asked(server) == [f"good {n}" for n in range(2, 6)]


@pytest.mark.parametrize("output", ["missing/out.jsonl", ".", "locked.jsonl"])
def test_an_unwritable_path_is_noticed_before_any_call(output, run, server):
    write("locked.jsonl", "").chmod(0o444)
    done = run(*FLAGS, "--output", output)
    assert (done.code, server.received) == (1, [])
    assert "cannot write it" in done.err


def test_no_rows_give_a_notice_and_an_empty_file(run):
    rows()
    done = run(*OUT)
    assert (done.code, verdicts(), "no rows" in done.out) == (0, [], True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '\ufeff{"response": "good é"}\r\n\r\n{"response": "bad"}\r\n'),
        ("a.json", '[\n {"response": "good é"},\n {"response": "bad"}\n]'),
        ("a.csv", '\ufeffid,response\r\n1,"good é"\r\n2,bad\r\n'),
        ("a.tsv", "id\tresponse\n1\tgood é\n2\tbad\n"),
    ],
)
def test_rows_are_read_from_any_table(name, text, run, server):
    write(name, text)
    assert run("-c", "judge.yaml", "--input", name, "--output", "out.jsonl").code == 0
    assert (asked(server), verdicts()) == (["bad", "good é"], [True, False])


def test_a_row_is_judged_whatever_else_it_holds_and_even_if_empty(run, server):
    extras = [{"response": "good", "label": "{", "state": "bad"}, {"response": "\ud83d"}]
    write("rows.jsonl", [{"response": ""}, {"response": None}, *extras])
    assert (run(*OUT).code, verdicts()) == (0, [False, False, True, False])
    assert asked(server)[:3] == ["", "None", "good"]


def test_rows_come_from_a_pipe_and_lines_go_to_one(cardtune):
    pipes = ["--input", "/dev/stdin", "--output", "/dev/stdout"]
    rows = '{"response": "good"}\nnope\n'
    done = cardtune("judge", "dataset", *FLAGS[:2], *pipes, stdin=rows, fresh=True)
    first, second = map(json.loads, done.stdout.splitlines()[:2])
    assert (first["field_values"]["judgment"], "not JSON" in second["error"]) == (True, True)
    assert "row 2 (/dev/stdin:2)" in done.stderr


def test_a_conversation_is_one_user_and_one_assistant_message(run, server):
    user = {"role": "user", "content": "Q"}
    said = {"role": "assistant", "content": [{"type": "text", "content": "good"}]}
    write("rows.jsonl", [{"messages": m} for m in ([user, said], [said, user], [user, said] * 2)])
    done = run(*OUT, "--judge_params.prompt_template=So {request}/{response}", kind="conversations")
    assert (done.code, asked(server), verdicts()) == (1, ["So Q/good"], [True, None, None])
    assert done.err.count("not one user and one assistant") == 2


@pytest.fixture
def fetches(server, monkeypatch):
    """The paths asked of a stand-in for Oumi's repository."""
    paths = []

    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            paths.append(self.path)
            super().do_GET()

    write("site/configs/projects/judges/generic/safety.yaml", CONFIG.replace("URL", server.url))
    write("site/configs/projects/judges/portal.yaml", "<html>Sign in</html>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory="site")) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("CARDTUNE_OUMI_URL", f"http://127.0.0.1:{site.server_port}")
        yield paths
        site.shutdown()


def test_a_built_in_is_listed_and_is_fetched_once_under_any_of_its_names(run, fetches):
    path = "configs/projects/judges/generic/safety.yaml"
    assert run("--list").out.split()[:2] == ["safety", f"oumi://{path}"]
    os.makedirs("generic/safety")
    for name in "safety", "generic/safety", f"OUMI://{path}":
        assert "Overall Score: 66.67%" in run("-c", name, *FLAGS[2:]).out
    assert fetches == [f"/{path}"]


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("nope", "HTTP 404"),
        ("portal", "no judge at"),
        ("oumi://../x.yaml", "neither a file nor a path in Oumi"),
        ("typo.yaml", "no such file"),
    ],
)
def test_a_config_that_is_not_found_exits_1_and_is_not_kept(name, error, run, fetches):
    done = run("-c", name, *FLAGS[2:])
    assert (done.code, error in done.err) == (1, True)
    assert not os.path.exists(os.environ["OUMI_DIR"])


def test_check_and_judge_take_an_oumi_card_and_its_key_is_never_kept_or_shown(cardtune, server):
    write("judge.yaml", CONFIG.replace("URL", server.url) + f"    api_key: {KEY}\n")
    write("rows.jsonl", [{"response": text, "label": True} for text in ("good", "bad")])
    checked = cardtune("check", "judge.yaml", "--states", "rows.jsonl", "--json")
    measures = json.loads(checked.stdout)["questions"]["judgment"]
    assert (measures["labelled"], measures["correct"]) == (2, 1)
    assert asked(server) == ["bad", "good"]

    only_yes = ["--per-line", "--choice", "judgment=true", "--select"]
    judged = cardtune("judge", "judge.yaml", *only_yes, stdin="so good\nbad\n")
    assert judged.stdout == "so good\n"

    server.respond = lambda body: Response({"error": {"message": f"{KEY} is wrong"}}, 401)
    refused = cardtune("judge", "dataset", *OUT, "--fresh")
    assert (refused.returncode, os.path.exists("out.jsonl")) == (1, False)
    assert "Check api_key" in refused.stderr

    assert {r.headers["Authorization"] for r in server.received} == {f"Bearer {KEY}"}
    assert not any(KEY in done.stdout + done.stderr for done in (checked, judged, refused))
    kept = [path for path in Path(os.environ["CARDTUNE_HOME"]).rglob("*") if path.is_file()]
    assert kept and not any(KEY.encode() in path.read_bytes() for path in kept)


def test_the_table_options_choose_the_rows_and_what_is_sent(run, server):
    Path("rows.tsv").write_bytes(b"1\tgood caf\xe9\n0\tbad\n")
    table = "--input", "rows.tsv", "--encoding", "cp1252", "--header", "gold,reply"
    assert run("-c", "judge.yaml", *table, "--state-column", "reply").code == 0
    write("log.json", json.dumps({"runs": [{"out": {"text": "fine"}}], "errors": [{"n": 1}]}))
    table = "--input", "log.json", "--rows", "runs", "--state-column=out.text"
    assert run("-c", "judge.yaml", *table).code == 0
    assert [text.partition("\n")[0] for text in asked(server)] == ["bad", "fine", "good café"]


def test_a_template_that_takes_nothing_from_the_row_is_named(run):
    write("judge.yaml", Path("judge.yaml").read_text().replace("{response}", "{{response}}"))
    assert "Write {response}" in run(*FLAGS, "--dry-run").err
