"""Which words may be names, so that a printed claim reads as what it is. Trusted."""

import re
import unicodedata
from collections.abc import Iterable

from exactbnp.errors import InputError

NAME = re.compile(r"[^\W\d]\w*")

# Greek and Cyrillic letters, over the Latin ones that they are drawn like.
_LOOKS_LIKE = str.maketrans(
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7\u03bf\u03f2\u03f3"
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0425\u0405\u0406\u0408"
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0455\u0456\u0458\u04bb\u04cf\u0501\u051b\u051d\u0261\u0251",
    "ABEZHIKMNOPTYXocjABEKMHOPCTXSIJaeopcyxsijhldqwg\N{GREEK SMALL LETTER ALPHA}",
)
# Mathematics keeps these apart from the plain letters: script l, and the variants of phi, epsilon, theta, pi, rho.
_VARIANTS = "\u2113\u03d5\u03f5\u03d1\u03d6\u03f1"


def _is_plain(letter: str) -> bool:
    is_subscript = unicodedata.decomposition(letter).startswith("<sub>")
    return letter.isascii() or is_subscript or unicodedata.category(letter) in ("Lu", "Ll")


def _is_east_asian(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith(("CJK UNIFIED", "HIRAGANA L", "KATAKANA L", "HANGUL SYLLABLE"))


def stray_letter(word: str) -> str:
    """A letter that could be invisible, pass for an operator, or turn the text around; or "" if there is none."""
    if word.isascii() or all(map(_is_east_asian, word.rstrip("_0123456789"))):
        return ""
    return next((letter for letter in word if not _is_plain(letter)), "")


def is_name(word: str) -> bool:
    return bool(NAME.fullmatch(word)) and not stray_letter(word)


def _appearance(name: str) -> str:
    letters = (c if c in _VARIANTS else unicodedata.normalize("NFKC", c.translate(_LOOKS_LIKE)) for c in name)
    return "".join(letters).translate(_LOOKS_LIKE)


def refuse_look_alikes(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in sorted(names):
        if (other := seen.setdefault(_appearance(name), name)) != name:
            raise InputError(f"the names {other[:40]!a} and {name[:40]!a} look alike but differ; spell them one way")
