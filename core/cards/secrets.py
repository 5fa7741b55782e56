"""An Oumi config may hold its API key, which must reach neither the store nor a screen."""

import re

_KEY = re.compile(r"""(\bapi_key["']?[ \t]*:[ \t]*["']?)(?!(?:null|~)(?![^\s,}]))([^\s"',}#]+)""")
_HIDDEN = "KEY-NOT-KEPT"


def without_keys(text: str) -> str:
    return _KEY.sub(lambda found: found[1] + _HIDDEN, text)


def with_keys(kept: str, saved: str) -> str:
    """A text from the store, given back the key of the file as it is saved."""
    found = _KEY.search(saved)
    return kept.replace(_HIDDEN, found[2]) if found else kept


def masked(line: str) -> str:
    """The same length, for an editor."""
    return _KEY.sub(lambda found: found[1] + "•" * len(found[2]), line)
