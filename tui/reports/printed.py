"""The report that `check` prints for people."""

import sys

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...core.cards import Question
from ...core.measure.measures import Measures
from ...core.review import measures_of, usage_behind
from ...core.states import State
from ...core.text import count
from ...core.tuning import Tuning
from ..words import answer_text, change_name, one_line, option_name, printable
from . import sentences
from .export import overview
from .summary import Report

_MOST_ROWS = 40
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

    def say(*lines: str | None, indent: int = 0, style: str = "") -> None:
        for line in filter(None, lines):
            console.print(" " * indent + printable(line), style=style, soft_wrap=True)

    say(f"{tuning.card.path.name}  rev {tuning.revision.number}  {tuning.backend}", style="bold")
    say(" · ".join(overview(report)) + "\n")
    _print_states(console, tuning, compared=bool(report.baseline))
    for question in results.questions:
        measures = measures_of(results, question)
        say(f"{question.name}: {sentences.headline(measures)}", style="bold")
        say(*sentences.details(question, measures), indent=2)
        say(*sentences.other_sources(results, question), indent=2)
        if report.goal and question.type == "noul":
            say(sentences.suggestion_line(report.goal, report.suggestion(question)), indent=2)
        if report.held_out:
            held = sentences.headline(measures_of(report.held_out, question))
            say(f"held out: {held}", indent=2)
        for block in _tables(question, measures):
            console.print()
            say(*block, indent=2, style="dim")
        console.print()
    say(sentences.counted_apart(results))
    if results.total.unstable:
        say(f"unstable: {sentences.ids(results.having('unstable'))}", indent=2)
    for replay in tuning.replays:
        if (usage := usage_behind(results, replay)).calls and not replay.backend.fake:
            say(f"Behind the answers of {replay.backend}: {sentences.spending(usage)}")
    if report.baseline:
        say(f"Against {report.baseline}: {sentences.comparison(results)}", style="bold")
        for change in ("fixed", "broken", "noise"):
            if states := results.having(change):
                say(f"{change}: {sentences.ids(states)}", indent=2)
    if report.gate_failures is not None:
        say("Gate failed." if report.gate_failures else "Gate passed.", style="bold")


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
        states = results.worth_a_look() or states
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column()
    table.add_column("state", overflow="fold")
    for question in results.questions:
        table.add_column(question.name)
        table.add_column("label")
        if results.second:
            table.add_column("second")
    table.add_column("pass" if results.conditions else "")
    table.add_column("change" if compared else "")
    for state in states[:_MOST_ROWS]:
        table.add_row(*_cells(tuning, state))
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if hidden := len(results.states) - len(table.rows):
        console.print(f"  and {count(hidden, 'more state')}", style="dim")
    console.print()


def _cells(tuning: Tuning, state: State) -> list[Text]:
    results = tuning.results
    outcome = results.outcomes[state.id]
    mark = Text("✗", "red") if outcome.wrong else Text("✓" if outcome.right else " ", "green")
    cells = [Text("!", "yellow") if outcome.unanswered else mark, Text(one_line(state.id))]
    for question in results.questions:
        answer = results.answer(state, question.name)
        label = results.labels.of(state, question.name)
        text = answer_text(question, answer)[:40] if answer else "failed" if outcome.failed else "-"
        wrong = results.is_right(state, question.name) is False
        cells.append(
            Text(f"{text} (fake)" if tuning.backend.fake else text, "red" if wrong else "")
        )
        cells.append(Text(option_name(question, label)[:40] if label else ""))
        if results.second:
            other = results.answer(state, question.name, results.second)
            cells.append(Text(answer_text(question, other)[:40] if other else "-"))
    change = Text(change_name(outcome), "red" if outcome.broken else "green" * outcome.fixed)
    return [*cells, Text("pass" if outcome.passed else "fail" * outcome.refused), change]
