"""A card as it was at a git revision, with the situation that it had then."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from ..box import MARKER, boundary, find_box
from ..errors import CardError, InputError
from . import Card, load_card, missing_situation
from .situation import BRIEFING


def card_at(revision: str, path: Path) -> Card:
    root = boundary(path)
    name = (path.parent.resolve() / path.name).relative_to(root)
    # The old files are laid out as they were, so that the one loader resolves the ref.
    with tempfile.TemporaryDirectory() as scratch:
        then = Path(scratch).resolve()

        def fetch(file: Path) -> str | None:
            command = ["git", "show", "--end-of-options", f"{revision}:./{file.as_posix()}"]
            try:
                shown = subprocess.run(command, cwd=root, capture_output=True, check=False)
            except OSError:
                return "git is not installed"
            if shown.returncode:
                return shown.stderr.decode(errors="replace").strip().splitlines()[0].rstrip(".")
            (then / file).parent.mkdir(parents=True, exist_ok=True)
            (then / file).write_bytes(shown.stdout)
            return None

        if failure := fetch(name):
            raise InputError(
                f"git has no such card at {revision} ({failure})", "Check the revision", path
            )
        in_box = find_box(root) == root
        (then / (MARKER if in_box else ".git")).mkdir(parents=True)
        if in_box:
            fetch(Path(BRIEFING))
        try:
            try:
                card = load_card(then / name)
            except CardError as error:
                if (wanted := missing_situation(error)) is None:
                    raise
                fetch(wanted.relative_to(then))
                card = load_card(then / name)
        except CardError as error:
            cause = f"at {revision}, {error.cause}".replace(f"{then}/", "")
            raise CardError(cause, "Name another revision", path, error.line) from None
    return replace(card, path=root / name)
