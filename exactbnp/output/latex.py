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
# Only the T1 fonts have these, and every LaTeX knows that encoding.
_IN_T1 = (
    {"ą": "k{a}", "Ą": "k{A}", "ę": "k{e}", "Ę": "k{E}", "į": "k{i}", "Į": "k{I}", "ų": "k{u}", "Ų": "k{U}"}
    | {"þ": "th", "Þ": "TH", "ð": "dh", "Ð": "DH", "đ": "dj", "Đ": "DJ", "ŋ": "ng", "Ŋ": "NG"}
    | {"«": "guillemotleft", "»": "guillemotright", "„": "quotedblbase"}
)
_CHARACTERS = (
    {char: "\\" + char for char in "#$%&_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {'"': r'\texttt{"}', "\N{NO-BREAK SPACE}": "~"}
    | {char: rf"\{name}{{}}" for char, name in _COMMANDS.items()}
    | {char: f"${{}}{maths}$" for char, maths in _MATHS.items()}
    | {char: rf"{{\fontencoding{{T1}}\selectfont\{name}}}" for char, name in _IN_T1.items()}
    | _LOOKALIKES
)
# Combining marks, in the order of their commands.
_ABOVE = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c", "`'^~=u.\"rHv", strict=True))
_BELOW = {"\u0323": "d", "\u0327": "c", "\u0331": "b"}
_ABOVE_GREEK = {"\u0300": "grave", "\u0301": "acute", "\u0308": "ddot"}


def _character(char: str) -> str:
    if char in _CHARACTERS or char.isascii():
        return _CHARACTERS.get(char, char)
    letter, *marks = list(unicodedata.normalize("NFD", char))
    return _accented(letter, marks) or rf"{UNICODE_MACRO}{{{ord(char):04X}}}"


def _accented(letter: str, marks: list[str]) -> str | None:
    """None if LaTeX's own accents cannot build it. In text they go on a Latin letter, one above and then one below."""
    if letter in _GREEK and set(marks) <= set(_ABOVE_GREEK):
        return f"${_wrapped(_GREEK[letter], [_ABOVE_GREEK[mark] for mark in marks])}$"
    above, below = ([accents[mark] for mark in marks if mark in accents] for accents in (_ABOVE, _BELOW))
    latin = letter.isalpha() and (letter.isascii() or letter in _COMMANDS or letter in _LOOKALIKES)
    if not latin or len(above) > 1 or len(above + below) < len(marks):
        return None
    base = f"\\{letter}" if above and letter in "ij" else _character(letter)
    return _wrapped(base, above + below)


def _wrapped(text: str, commands: list[str]) -> str:
    for command in commands:
        text = rf"\{command}{{{text}}}"
    return text


def latex_text(text: str) -> str:
    """Text that prints as itself. If the result holds UNICODE_MACRO, put UNICODE_FALLBACK before it."""
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, unicodedata.normalize("NFC", text))))


def latex_number(number: object) -> str:
    """An integer, a fraction or a decimal, from the way it prints."""
    text = re.sub(r"^(-?)(\d+)/(\d+)$", r"\1\\frac{\2}{\3}", re.sub(r"^(-?)inf$", r"\1\\infty", str(number)))
    return "$" + re.sub(r"e\+?(-?)0*(\d+)$", r" \\times 10^{\1\2}", text) + "$"
