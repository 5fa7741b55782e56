"""The part of `judge` that spends: the budget, the calls, the log and the kept states."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.answers import Call
from ...core.backends import Backend
from ...core.backends.base import CallFailed
from ...core.beebox.budget import reserve
from ...core.beebox.inputs import LONGEST_REQUEST, Input
from ...core.beebox.output import append_line, log_row
from ...core.beebox.place import Place
from ...core.cards import Card
from ...core.conditions import Condition, passes
from ...core.engine import Job, Judgment, Replay, Run
from ...core.errors import InputError, StoreError
from ...core.files import make_folder, write_text
from ...core.states import State
from ...core.states.folder import read_folder
from ...core.states.keep import as_file, file_name
from ...core.store import Store
from ...core.text import length
from .terminal import run_jobs, warn


class Deferred(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


def notice(message: str) -> None:
    warn(f"cardtune judge: {message}")


@dataclass(frozen=True)
class Judging:
    place: Place
    card: Card
    backend: Backend
    conditions: Sequence[Condition]
    inputs: Sequence[tuple[Input, State]]

    def judge(self, *, cache: bool, keep: Path | None) -> list[Judgment]:
        """A judgment for every input, or else Deferred."""
        states = [state for _, state in self.inputs]
        if keep:
            make_folder(keep)
        with _open_store() as store:
            replay = Replay(self.card, self.backend, store, reuse=cache)
            jobs = replay.missing(states) if cache else replay.afresh(states)
            too_large = next((job for job in jobs if self._is_too_large(replay, job)), None)
            if jobs and (
                refusal := reserve(self.place, len(jobs), lambda m: notice(f"warning: {m}"))
            ):
                raise Deferred("budget", refusal)
            landed: dict[int, Judgment] = {}  # by the state's identity: equal inputs are each asked
            try:
                failure = (
                    self._refuse(too_large, landed) if too_large else _run(replay, jobs, landed)
                )
            finally:
                self._log(landed)
        judgments = [landed.get(id(state)) or replay.judgment(state) for state in states]
        if keep:
            _keep(keep, [j.state for j in judgments if j.answers and not j.error])
        if failure:
            raise Deferred("jev-unavailable", failure)
        return judgments

    def _is_too_large(self, replay: Replay, job: Job) -> bool:
        try:
            requests = replay.requests(job)
        except CallFailed as failure:
            raise InputError(str(failure), "For JSON input, add --json-states") from None
        return self.backend.remote and any(length(r.text) > LONGEST_REQUEST for r in requests)

    def _refuse(self, job: Job, landed: dict[int, Judgment]) -> str:
        """As in Bee Box, it counts as a failed call."""
        error = f"the request is too large, at over {LONGEST_REQUEST} characters"
        landed[id(job.state)] = Judgment(job.state, {}, (Call(time.time(), 0, error=error),), error)
        return error

    def _log(self, landed: dict[int, Judgment]) -> None:
        path, name = self.place.records / "jev-debug.log", self.place.name(self.card.path)
        try:
            for each, state in self.inputs:
                if (judgment := landed.get(id(state))) and judgment.calls:
                    passed = passes(self.conditions, judgment.answers)
                    row = log_row(
                        self.card,
                        name,
                        each.given,
                        each.text,
                        judgment,
                        fake=self.backend.fake,
                        passed=passed,
                    )
                    append_line(path, row)
        except OSError as error:
            notice(f"warning: cannot write {path} ({error.strerror})")


def _run(replay: Replay, jobs: Sequence[Job], landed: dict[int, Judgment]) -> str | None:
    """Returns the first failure. It stops the run, since nothing will be printed."""

    def land(judgment: Judgment, run: Run) -> None:
        landed[id(judgment.state)] = judgment
        if judgment.error:
            run.stop()

    _, halt = run_jobs(replay, jobs, land)
    return str(halt) if halt else next((j.error for j in landed.values() if j.error), None)


def _open_store() -> Store:
    """A pipeline can do without the store, so its loss must not stop one."""
    try:
        return Store.open()
    except (StoreError, InputError) as error:
        notice(f"warning: {error} This run keeps no answers.")
        return Store(None)


def _keep(folder: Path, states: Sequence[State]) -> None:
    """Once for each content, whatever a file has been renamed to since."""
    try:
        kept = {state.hash for state in read_folder(folder).states}
        for state in {s.hash: s for s in states if s.hash not in kept}.values():
            write_text(folder / file_name(state.content, state.hash), as_file(state.content))
    except InputError as error:  # the answers are paid for, so they must still be printed
        notice(f"warning: {error}")
