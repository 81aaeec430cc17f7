"""Look up a name that a user typed. The command line's help uses this, so it imports no numerical library."""

import re
import reprlib
from collections.abc import Iterable, Mapping
from typing import TypeVar

from exactbnp.errors import InputError

Entry = TypeVar("Entry")


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def known_name(given: object, names: Iterable[str], what: str, aliases: Mapping[str, str] | None = None) -> str:
    """The one of `names` that was meant. Letter case, spaces, hyphens and underscores do not matter.

    `aliases` maps other spellings to names. `what` is the argument's own name, for the error message.
    """
    listed = list(names)
    spellings = {**(aliases or {}), **{name: name for name in listed}}
    shown, hint = f"<{type(given).__name__}>", ""
    if isinstance(given, str):
        if given in spellings:
            return spellings[given]
        meant = {name for spelling, name in spellings.items() if _folded(spelling) == _folded(given)}
        if len(meant) == 1:
            return meant.pop()
        from difflib import get_close_matches

        folded = {_folded(spelling): name for spelling, name in spellings.items()}
        shown = repr(given if len(given) <= 60 else f"{given[:25]}...{given[-25:]}")
        if close := get_close_matches(_folded(given)[:100], folded, n=1):
            hint = f"; did you mean {folded[close[0]]!r}?"
    elif not isinstance(given, int) or given.bit_length() < 200:
        shown = reprlib.repr(given)
    raise InputError(f"{what} = {shown} must be one of {', '.join(listed)}{hint}")


def look_up(given: object, table: Mapping[str, Entry], what: str, aliases: Mapping[str, str] | None = None) -> Entry:
    """The entry of the table whose name was meant, by the rules of `known_name`."""
    return table[known_name(given, table, what, aliases)]
