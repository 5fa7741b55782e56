"""Notices saves made outside the workbench."""

import asyncio
import os
from collections.abc import Callable, Collection
from pathlib import Path

from ..core.states.folder import is_state_name

_QUIET_MS = 15  # an editor's save is several events; wait this long for the last


async def watch(
    files: Collection[Path], states: Collection[Path], on_save: Callable[[bool], None]
) -> None:
    """Call `on_save(states_changed)` after each save, for ever.

    Folders are watched and not files, since many editors save by renaming a new file over the
    old. For the same reason the kind of event means nothing: the caller compares content.
    """
    folders = [place for place in states if os.path.isdir(place)]
    parents = {_existing_parent(path) for path in (*files, *states)}

    def touches_states(path: Path) -> bool:
        if any(place.is_relative_to(path) for place in states):
            return True
        inside = (path.relative_to(f).parts for f in folders if path.is_relative_to(f))
        return any(all(map(is_state_name, parts)) for parts in inside)

    async def follow(paths: Collection[Path], *, recursive: bool) -> None:
        from watchfiles import awatch

        started = False
        async for changes in awatch(
            *paths,
            watch_filter=None,
            debounce=400,
            step=_QUIET_MS,
            recursive=recursive,
            rust_timeout=200,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            saved = {Path(name) for _, name in changes} - parents
            saved |= {Path(name) for _, name in changes}.intersection(folders)
            if any(map(touches_states, saved)):
                on_save(True)
            elif not started or any(file.is_relative_to(path) for file in files for path in saved):
                on_save(False)  # the first time, for a save made while the watch was starting
            started = True

    await asyncio.gather(
        follow(parents, recursive=False), *(follow([f], recursive=True) for f in folders)
    )


def _existing_parent(path: Path) -> Path:
    return next(parent for parent in path.parents if os.path.isdir(parent))
