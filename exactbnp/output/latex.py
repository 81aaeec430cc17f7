"""Text and numbers as LaTeX in ASCII, which any engine compiles with no package."""

# ruff: noqa: RUF001

import re
import unicodedata

# A character that LaTeX's own fonts lack shows its code. A document with other fonts can define this beforehand.
UNICODE_MACRO = r"\unicodechar"
UNICODE_FALLBACK = rf"\providecommand{{{UNICODE_MACRO}}}[1]{{[U+#1]}}"

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρςστυφχψωϑϕϖϱϵΓΔΘΛΞΠΣΥΦΨΩ",
        re.findall(
            r"\S+",
            r"""\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi \pi \rho
            \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega \vartheta \phi \varpi \varrho \epsilon
            \Gamma \Delta \Theta \Lambda \Xi \Pi \Sigma \Upsilon \Phi \Psi \Omega""",
        ),
        strict=True,
    )
)
# The other Greek letters have the shapes of Latin ones.
_LOOKALIKES = dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))
_MATHS = (
    _GREEK
    | {"µ": r"\mu", "°": r"^\circ", "±": r"\pm", "×": r"\times", "·": r"\cdot", "−": "-", "∞": r"\infty", "′": "'"}
    | {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "→": r"\to", "↑": r"\uparrow"}
    | {raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {lowered: f"_{digit}" for digit, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")}
)
_COMMANDS = (
    {"\\": "textbackslash", "^": "textasciicircum", "~": "textasciitilde", "`": "textasciigrave"}
    | {"<": "textless", ">": "textgreater", "|": "textbar", "…": "dots", "–": "textendash", "—": "textemdash"}
    | {"‘": "textquoteleft", "’": "textquoteright", "“": "textquotedblleft", "”": "textquotedblright", "§": "S"}
    | {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"}
)
_CHARACTERS = (
    {char: "\\" + char for char in "#$%&_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {'"': r'\texttt{"}', "\N{NO-BREAK SPACE}": "~"}
    | {char: rf"\{name}{{}}" for char, name in _COMMANDS.items()}
    | {char: f"${{}}{maths}$" for char, maths in _MATHS.items()}
    | _LOOKALIKES
)
# Combining marks. The ogonek and the Vietnamese hook and horn need fonts that are not the default.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c", "`'^~=u.\"rHv", strict=True))
_ACCENTS_BELOW = {"\u0323": "d", "\u0327": "c", "\u0331": "b"}


def _character(char: str) -> str:
    if char in _CHARACTERS or char.isascii():
        return _CHARACTERS.get(char, char)
    letter, *marks = list(unicodedata.normalize("NFD", char))
    accents = _ACCENTS | _ACCENTS_BELOW
    if not (marks and letter.isalpha() and (letter.isascii() or letter in _CHARACTERS) and set(marks) <= set(accents)):
        return rf"{UNICODE_MACRO}{{{ord(char):04X}}}"
    dotless = letter in "ij" and not set(marks).isdisjoint(_ACCENTS)
    text = f"\\{letter}" if dotless else _character(letter)
    for mark in marks:
        text = rf"\{accents[mark]}{{{text}}}"
    return text


def latex_text(text: str) -> str:
    """Text that prints as itself. If the result holds UNICODE_MACRO, put UNICODE_FALLBACK before it."""
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, unicodedata.normalize("NFC", text))))


def latex_number(number: object) -> str:
    """An integer, a fraction or a decimal, from the way it prints."""
    text = re.sub(r"^(-?)(\d+)/(\d+)$", r"\1\\frac{\2}{\3}", re.sub(r"^(-?)inf$", r"\1\\infty", str(number)))
    return "$" + re.sub(r"e\+?(-?)0*(\d+)$", r" \\times 10^{\1\2}", text) + "$"
