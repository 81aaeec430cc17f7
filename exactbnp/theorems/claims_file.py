"""Reads a claims file: a list of named statements in TOML, which docs/claims.md describes."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from exactbnp.arithmetic.convert import describe
from exactbnp.errors import InputError, LimitError
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, time_limit
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.statement import Statement, state
from exactbnp.theorems.prove import prove

VERSION = 1
MAX_BYTES = 2_000_000
MAX_CLAIMS = 2_000
MAX_NAME = 60

_TEXT, _TEXTS, _BOOLEAN = "text in quotes", "text in quotes, or a list of such texts", "true or false, without quotes"
_KEYS = {
    **dict.fromkeys(("name", "statement", "prior"), _TEXT),
    **dict.fromkeys(("hypotheses", "integers", "sequences"), _TEXTS),
    "holds": _BOOLEAN,
    **dict.fromkeys(("title", "section", "source"), _TEXT),
}
_KEYS_OF_FILE = {"title": _TEXT, "source": _TEXT}
# Words that the command line and `prove` might suggest, and that are too unlike a key for difflib.
_MEANT = {"lhs": "statement", "rhs": "statement", "assume": "hypotheses", "expect": "holds", "expected": "holds"}
_DEVICES_OF_WINDOWS = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)


@dataclass(frozen=True)
class NamedClaim:
    """One entry of a claims file, with its statement split into its sides."""

    name: str
    lhs: str
    rhs: str
    prior: str | None = None
    hypotheses: tuple[str, ...] = ()
    integers: tuple[str, ...] | None = None
    sequences: tuple[str, ...] = ()
    holds: bool = True
    title: str = ""
    section: str = ""
    source: str = ""

    @property
    def statement(self) -> str:
        return f"{self.lhs} = {self.rhs}"

    @property
    def file_name(self) -> str:
        """That of its certificate. It has no separator of paths, and does not begin with a dot."""
        return _DEVICES_OF_WINDOWS.sub("_", re.sub(r"[^\w.-]+", "-", self.name).strip("-.")) + ".json"

    def stated(self) -> Statement:
        return state(self.lhs, self.rhs, self.integers, self.hypotheses, prior=self.prior, sequences=self.sequences)

    def decide(self, seconds: float) -> Verdict:
        options: dict[str, Any] = {"prior": self.prior, "sequences": self.sequences, "seconds": seconds}
        with _errors_in(f"claim {self.name!r}"):
            return prove(self.lhs, self.rhs, self.integers, self.hypotheses, **options)


@dataclass(frozen=True)
class ClaimsFile:
    claims: tuple[NamedClaim, ...]
    title: str = ""
    source: str = ""

    def refuse_bad_formulas(self, seconds: float) -> None:
        """So that a slip in the last claim is reported before the first proof."""
        for claim in self.claims:
            with _errors_in(f"claim {claim.name!r}"), suppress(OutOfTime, Stuck), time_limit(seconds):
                claim.stated()


@contextmanager
def _errors_in(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def read_claims(path: str | os.PathLike[str]) -> ClaimsFile:
    """Checks the file's form. Its formulas are read later."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"path = {describe(path)} must be the path of a claims file")
    try:
        with open(path, "rb") as source:
            content = source.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {str(path)[:200]}: {error.strerror}") from error
    with _errors_in(str(path)):
        if len(content) > MAX_BYTES:
            raise LimitError(f"it is past the limit of {MAX_BYTES:,} bytes for a claims file")
        return _claims_in(_document(content))


def _document(content: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(text := content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("it is not in UTF-8, as TOML must be; save it with that encoding") from None
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        lines = text.split("\n")[: int(line[1])] if line else []
        number = sum(each.strip().startswith("[[claim]]") for each in lines)
        place = f"; that is {lines[-1].strip()[:80]!r}" if lines else ""
        raise InputError(f"it is not TOML: {error}{place}{f', in claim {number}' if number else ''}") from None


def _claims_in(document: dict[str, Any]) -> ClaimsFile:
    version, entries = document.pop("version", None), document.pop("claim", [])
    if type(version) is not int or version < 1:
        raise InputError(f"a claims file begins with the line version = {VERSION}")
    if version > VERSION:
        raise InputError(f"it has version {describe(version)}, and this release reads {VERSION}; upgrade exactbnp")
    _check_keys(document, _KEYS_OF_FILE, ("version", "claim"))
    if not (entries and isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise InputError("it has no list of claims: each begins with the line [[claim]]")
    if len(entries) > MAX_CLAIMS:
        raise LimitError(f"it has {len(entries):,} claims, and the limit is {MAX_CLAIMS:,}; split it")
    claims: dict[str, NamedClaim] = {}
    for number, entry in enumerate(entries, 1):
        name = entry.get("name")
        with _errors_in(f"claim {name[:MAX_NAME]!r}" if name and isinstance(name, str) else f"claim {number}"):
            claim = _claim(entry)
            # Some file systems ignore letter case.
            if (earlier := claims.setdefault(claim.file_name.casefold(), claim)) is not claim:
                raise InputError(f"its name is too like {earlier.name!r}: both would be saved as {claim.file_name}")
    return ClaimsFile(tuple(claims.values()), **document)


def _check_keys(table: Mapping[str, Any], kinds: Mapping[str, str], others: tuple[str, ...] = ()) -> None:
    for key, value in table.items():
        if key not in kinds:
            known = [*others, *kinds]
            meant = get_close_matches(_MEANT.get(key, key[:100].lower()), known, n=1)
            hint = f"; did you mean {meant[0]!r}?" if meant else ""
            hint = "; it belongs under a line [[claim]]" if key in _KEYS else hint
            raise InputError(f"the key {key[:60]!r} is not one of {', '.join(known)}{hint}")
        parts = value if kinds[key] == _TEXTS and isinstance(value, list) else [value]
        if not all(isinstance(part, bool if kinds[key] == _BOOLEAN else str) for part in parts):
            raise InputError(f"{key} must be {kinds[key]}")


def _claim(entry: dict[str, Any]) -> NamedClaim:
    _check_keys(entry, _KEYS)
    for key in ("name", "statement"):
        if key not in entry:
            raise InputError(f"it has no {key}")
    name = entry["name"]
    if len(name) > MAX_NAME or not name.isprintable() or not any(map(str.isalnum, name)):
        raise InputError(f"a name has a letter or digit, and at most {MAX_NAME} printable characters; title takes more")
    for key in (key for key in entry if _KEYS[key] == _TEXTS):
        entry[key] = (entry[key],) if isinstance(entry[key], str) else tuple(entry[key])
    lhs, rhs = _sides(entry.pop("statement"))
    return NamedClaim(lhs=lhs, rhs=rhs, **entry)


def _sides(statement: str) -> tuple[str, str]:
    """Split at the one = outside all brackets: that in Pr(K = l) belongs to its side. In m! = x, ! is a factorial."""
    text, depth, signs = " ".join(statement.split()), 0, []
    for match in re.finditer(r"[][()]|[<>!=]=|[<>=]", text):
        depth += (match[0] in "([") - (match[0] in ")]")
        if depth == 0 and match[0] not in "()[]":
            signs.append(match)
    if depth:
        raise InputError("the brackets of its statement do not match")
    if len(signs) != 1 or signs[0][0] not in ("=", "=="):
        raise InputError("its statement must be one equation, LHS = RHS; conditions go in hypotheses")
    return text[: signs[0].start()].strip(), text[signs[0].end() :].strip()
