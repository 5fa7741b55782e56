"""The report that `check` prints for people."""

import sys

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...core.engine import Run
from ...core.states import State
from ...core.text import count, listed
from ...core.tuning import Tuning
from ..notices import overall_score
from ..words import agreement, answer_text, money, one_line, option_name, printable

_MOST_ROWS = 40


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which here means that a gate failed


def new_console() -> Console:
    # A log has no width, and must not have names cut to fit one.
    width = None if sys.stdout.isatty() else 200
    return _Console(markup=False, emoji=False, highlight=False, width=width)


def print_report(tuning: Tuning, run: Run) -> None:
    console = new_console()
    results = tuning.results
    title = f"{tuning.card.path.name}  rev {tuning.revision.number}  {tuning.backend}"
    console.print(printable(title), style="bold")
    facts = [count(len(results.states), "state"), count(run.calls, "call")]
    facts += [money(run.cost)] if run.cost else []
    facts += [f"{results.total.unanswered:,} not judged"] if results.total.unanswered else []
    facts += [f"{results.total.unread:,} unread"] if results.total.unread else []
    facts += [score] if (score := overall_score(tuning)) else []
    facts += [f"{results.total.passed:,} pass"] if results.conditions else []
    console.print(" · ".join(facts) + "\n")
    _print_states(console, tuning)
    for question in tuning.card.questions:
        right = [label == answer.value for label, answer in results.pairs(question.name)]
        figure = agreement(sum(right), len(right)) if right else "no labelled answers to measure"
        console.print(f"{question.name}: {figure}")
    if tuning.baseline and not tuning.backend.fake:
        total = results.total
        console.print(
            f"\nAgainst rev {tuning.baseline.number}: {total.fixed} fixed, {total.broken} broken"
        )
        for change in ("fixed", "broken"):
            if states := results.having(change):
                console.print(f"  {change}: {one_line(listed((s.id for s in states), 20), 2000)}")


def _print_states(console: Console, tuning: Tuning) -> None:
    """Every state if they are few; otherwise those that need a look."""
    results = tuning.results
    states = list(results.states)
    if len(states) > _MOST_ROWS:
        worth = (s for what in ("broken", "failed", "wrong", "fixed") for s in results.having(what))
        states = list({state.id: state for state in worth}.values()) or states
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column()
    table.add_column("state", overflow="fold")
    for question in results.questions:
        table.add_column(question.name)
        table.add_column("label")
    table.add_column("pass" if results.conditions else "")
    table.add_column("change" if tuning.baseline else "")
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
    change = Text("broken", "red") if outcome.broken else Text("fixed" * outcome.fixed, "green")
    return [*cells, Text("pass" if outcome.passed else "fail" * outcome.refused), change]
