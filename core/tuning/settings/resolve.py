"""Joining the sources of settings.

A flag outranks the environment, then the card's table, an Oumi card's own engine, the file's top
level, and the defaults.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ...backends import BACKENDS, BackendSpec
from ...backends.choose import chosen_name, fake_setting
from ...base.errors import InputError
from ...base.text import suggest
from ...cards import Card
from ...states import Columns
from ...states.source import Source
from .file import find_file, read_file
from .model import Settings

T = TypeVar("T")


def settings_for(card: Card | Path, flags: Settings) -> Settings:
    """What every command, the workbench and the library use for this card.

    A path stands for a card that cannot be read at the moment.
    """
    path = card if isinstance(card, Path) else card.path
    found = find_file(path.parent)
    file = read_file(found) if found else None
    table, top = (file.of_card(path), file.top) if file else (Settings(), Settings())
    backends = file.backends if file else {}

    environment = BackendSpec(None if fake_setting() is None else "fake")
    own = None if isinstance(card, Path) else card.own_backend
    specs = [flags.backend, environment, _aimed(table.backend, flags.backend, own, top.backend)]
    if own and not any(spec.kind for spec in specs):
        specs.append(BackendSpec(concurrency=top.backend.concurrency, timeout=top.backend.timeout))
    else:
        specs.append(top.backend)
    asked = _joined(specs)
    backend = _looked_up(asked, backends)
    # Whoever asks for the fake expects to send nothing, to a second judge either.
    second = flags.second or (None if backend.kind == "fake" else table.second or top.second)
    return Settings(
        source=_source(flags.source, table.source),
        backend=backend,
        conditions=flags.conditions or table.conditions,
        second=second and _looked_up(_inheriting(second, asked, card), backends),
        repeat=_first(flags.repeat, table.repeat, top.repeat),
        holdout=_first(flags.holdout, table.holdout, top.holdout),
        budget=_first(flags.budget, table.budget, top.budget),
        file=found,
        backends=backends,
        warnings=table.warnings,
    )


def spec_named(text: str, settings: Settings, card: Card) -> BackendSpec:
    """A further backend, such as a writer, given as `BACKEND[:MODEL]`."""
    first = settings.backend
    as_asked = replace(first, kind=first.name or first.kind)
    spec = _inheriting(BackendSpec.parse(text), as_asked, card)
    return _looked_up(spec, settings.backends)


def named_backend(flags: BackendSpec, card: Card) -> BackendSpec:
    """For the commands that stand in for other tools: the file counts only if a flag names it."""
    if not flags.kind:
        return flags
    asked = _joined([flags])
    found = find_file(card.path.parent) or find_file(Path.cwd())
    try:
        backends = read_file(found).backends if found else {}
    except InputError:
        if asked.kind not in BACKENDS:
            raise
        backends = {}
    return _looked_up(asked, backends)


def _aimed(table: BackendSpec, flag: BackendSpec, own: str | None, top: BackendSpec) -> BackendSpec:
    """A table's model and URL still count when a flag names the backend that it would have had."""
    usual = own or top.kind
    is_named_again = usual and _with_model_split(flag).kind == usual
    return replace(table, kind=usual) if is_named_again and not table.kind else table


def _joined(specs: Sequence[BackendSpec]) -> BackendSpec:
    """The highest that names a backend, with the model and URL of any that outranks it.

    A model or a URL that a lower one gives for another backend does not carry over.
    """
    named = [_with_model_split(spec) for spec in specs]
    chosen = next((spec for spec in named if spec.kind), named[0])
    above = named[: named.index(chosen)] if chosen.kind else named
    fitting = [spec for spec in named if spec in above or spec.kind == chosen.kind]
    with_url = next((spec for spec in fitting if spec.base_url), chosen)
    return replace(
        chosen,
        base_url=with_url.base_url,
        url_from_file=with_url.url_from_file,
        model=_first(*(spec.model for spec in fitting)),
        concurrency=_first(*(spec.concurrency for spec in named)),
        timeout=_first(*(spec.timeout for spec in named)),
    )


def _with_model_split(spec: BackendSpec) -> BackendSpec:
    parsed = BackendSpec.parse(spec.kind or "")
    return replace(spec, kind=parsed.kind, model=spec.model or parsed.model)


def _inheriting(spec: BackendSpec, first: BackendSpec, card: Card | Path) -> BackendSpec:
    """Another model of the same backend is on the same server, unless we are told otherwise."""
    name = first.kind
    if name is None and isinstance(card, Card):
        with suppress(InputError):
            name = chosen_name(card, first)
    if spec.kind == name and not spec.base_url:
        spec = replace(spec, base_url=first.base_url, url_from_file=first.url_from_file)
    return replace(spec, concurrency=first.concurrency, timeout=first.timeout)


def _looked_up(spec: BackendSpec, backends: Mapping[str, BackendSpec]) -> BackendSpec:
    """With a name from the file replaced by what it stands for."""
    if spec.kind is None or spec.kind not in backends:
        if spec.kind and spec.kind not in BACKENDS:
            remedy = suggest(spec.kind, [*backends, *BACKENDS])
            raise InputError(f"there is no backend `{spec.kind}`", remedy)
        return spec
    named = backends[spec.kind]
    with_url = spec if spec.base_url else named
    return replace(
        named,
        base_url=with_url.base_url,
        url_from_file=with_url.url_from_file,
        model=spec.model or named.model,
        concurrency=spec.concurrency or named.concurrency,
        timeout=spec.timeout or named.timeout,
    )


def _source(flags: Source, table: Source) -> Source:
    lower = table.columns
    if flags.columns.state or flags.columns.skip:  # each says what is sent, so neither is mixed in
        lower = lower._replace(state=(), skip=())
    if flags.states and lower.label and not flags.columns.label:
        lower = lower._replace(may_lack_label=True)
    columns = Columns._make(high or low for high, low in zip(flags.columns, lower, strict=True))
    states, labels = flags.states or table.states, flags.labels or table.labels
    return replace(flags, states=states, labels=labels, columns=columns)


def _first(*values: T | None) -> T | None:
    return next((value for value in values if value is not None), None)
