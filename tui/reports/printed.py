"""The report that `check` prints for people."""

import re
import sys
import textwrap

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...core.cards import Question
from ...core.engine import Replay
from ...core.measure.measures import Measures
from ...core.results import Outcome
from ...core.review import measures_of, usage_behind
from ...core.states import State
from ...core.text import count
from ...core.tuning import Tuning
from ..words import answer_text, change_name, one_line, option_name, printable
from . import sentences
from .export import findings, overview
from .summary import Report

_MOST_ROWS = 40
_LOG_WIDTH = 80
_ENOUGH_FOR_BINS = 50


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which here means that a gate failed


def new_console() -> Console:
    # A log has no width, and must not have names cut to fit one.
    width = None if sys.stdout.isatty() else 200
    return _Console(markup=False, emoji=False, highlight=False, width=width)


def print_report(report: Report) -> None:
    console = new_console()
    tuning, results = report.tuning, report.tuning.results

    width = console.width if sys.stdout.isatty() else _LOG_WIDTH

    def say(*lines: str | None, indent: int = 0, style: str = "") -> None:
        for line in filter(None, lines):
            console.print(_wrapped(line, indent, width), style=style, soft_wrap=True)

    say(f"{tuning.card.path.name}  rev {tuning.revision.number}  {tuning.backend}", style="bold")
    if results.second:
        say(f"second: {results.second.backend}")
    say(" · ".join(overview(report)))
    console.print()
    _print_states(console, tuning, compared=bool(report.baseline))
    for question in results.questions:
        measures = measures_of(results, question)
        say(f"{question.name}: {sentences.headline(measures)}", style="bold")
        say(*findings(report, question, measures), indent=2)
        for block in _tables(question, measures):
            console.print("".join(f"\n  {row}" for row in block), style="dim", soft_wrap=True)
        console.print()
    say(sentences.counted_apart(results))
    if results.total.unstable:
        say(f"unstable: {sentences.ids(results.having('unstable'))}", indent=2)
    for replay, whose in zip(tuning.replays, ("These", "The second's"), strict=False):
        if (usage := usage_behind(results, replay)).calls and not replay.backend.fake:
            say(f"{whose} answers took {sentences.spending(usage)}")
    if report.baseline:
        say(f"Against {report.baseline}: {sentences.comparison(results)}", style="bold")
        for change in ("broken", "fixed", "noise"):
            if states := results.having(change):
                say(f"{change}: {sentences.ids(states)}", indent=2)
    if report.gate_failures is not None:
        say("Gate failed." if report.gate_failures else "Gate passed.", style="bold")


def _wrapped(line: str, indent: int, width: int) -> str:
    """Only at spaces, so that an id stays whole, and never between a figure and its name."""
    glued = re.sub(r"(?<=\w) (?=[\d$]|ms\b)| (?=·)", "\0", printable(line))
    margin = indent + len(line) - len(line.lstrip())
    return textwrap.fill(
        glued.lstrip(),
        width,
        initial_indent=" " * margin,
        subsequent_indent=" " * (margin + 2),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")


def _tables(question: Question, measures: Measures) -> list[list[str]]:
    values, rows = sentences.confusion_rows(question, measures)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    matrix = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    ]
    blocks = [matrix if 1 < len(values) <= 12 else []]
    if measures.labelled >= _ENOUGH_FOR_BINS:
        blocks.append(sentences.reliability_plot(measures.reliability))
        blocks.append(sentences.coverage_table(measures.coverage))
    return [block for block in blocks if block]


def _print_states(console: Console, tuning: Tuning, *, compared: bool) -> None:
    """Every state if they are few; otherwise those that need a look."""
    results = tuning.results
    states = list(results.states)
    if len(states) > _MOST_ROWS:
        states = sentences.worth_a_look(results) or states
    shown = states[:_MOST_ROWS]
    table = _table(tuning, shown, compared=compared, stacked=False)
    needed = console.measure(table, options=console.options.update_width(10**4)).maximum
    if needed > console.width and len(results.questions) > 1:
        table = _table(tuning, shown, compared=compared, stacked=True)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if hidden := len(results.states) - len(shown):
        console.print(f"  and {count(hidden, 'more state')}", style="dim")
    console.print()


def _table(tuning: Tuning, states: list[State], *, compared: bool, stacked: bool) -> Table:
    """Stacked, each question has a row of its own, for where they do not fit side by side."""
    results = tuning.results
    beside = ["label", "second"] if results.second else ["label"]
    asked = [title for q in results.questions for title in (q.name, *beside)]
    titles = ["", "state", *(["question", "answer", *beside] if stacked else asked)]
    table = Table(box=None, pad_edge=False, header_style="dim")
    for title in (*titles, "pass" * bool(results.conditions), "change" * compared):
        table.add_column(Text(one_line(title)), overflow="fold")
    for state in states:
        start, end = _ends(results.outcomes[state.id], state)
        answers = [_answer_cells(tuning, state, question) for question in results.questions]
        if not stacked:
            table.add_row(*start, *(cell for cells in answers for cell in cells), *end)
            continue
        for question, cells in zip(results.questions, answers, strict=True):
            table.add_row(*start, Text(one_line(question.name)), *cells, *end)
            start, end = [Text(), Text()], []
    return table


def _ends(outcome: Outcome, state: State) -> tuple[list[Text], list[Text]]:
    """The cells before a state's answers, and those after."""
    mark = Text("✗", "red") if outcome.wrong else Text("✓" if outcome.right else " ", "green")
    change = Text(change_name(outcome), "red" if outcome.broken else "green" * outcome.fixed)
    return (
        [Text("!", "yellow") if outcome.unanswered else mark, Text(one_line(state.id))],
        [Text("pass" if outcome.passed else "fail" * outcome.refused), change],
    )


def _answer_cells(tuning: Tuning, state: State, question: Question) -> list[Text]:
    results = tuning.results

    def said(replay: Replay) -> str:
        if answer := results.answer(state, question.name, replay):
            return answer_text(question, answer)[:40] + " (fake)" * replay.backend.fake
        return "failed" if state.key in replay.failures else "-"

    label = results.labels.of(state, question.name)
    wrong = results.is_right(state, question.name) is False
    return [
        Text(said(results.replay), "red" if wrong else ""),
        Text(option_name(question, label)[:40] if label else ""),
        *([Text(said(results.second))] if results.second else []),
    ]
