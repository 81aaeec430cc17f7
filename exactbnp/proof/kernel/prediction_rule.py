"""The prediction rule: the one fact about the process on which a proof rests. Trusted.

From n individuals in j species, the next draw joins a given species of size i with probability
(i - alpha) V(n+1, j)/V(n, j), and is a new species with probability V(n+1, j+1)/V(n, j). Along a path of draws all V
cancel but the first and the last. What is left is a weight: i - alpha for each draw that joins, 1 for each that is new.

Follow a few species, the tags. `paths(m, l, r, alpha, ...)` adds up the weights of all ways to make m draws that find
l new species, each times what the tags are worth at the end. The species without a tag have weight r between them.
It is declared by the first draw alone, so every closed form of it is a lemma that a certificate has to prove.
"""

from collections.abc import Iterator
from typing import NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.sequences import Declaration


class Tag(NamedTuple):
    """A species that is there already and has a weight w, or any one that is still to be found.

    With `has_gain` it counts only if exactly g more draws fall in it. It is worth its size to the `size_power`. With
    `has_share` that is times its share of the population to a power p >= 1: the chance that p further draws fall in it.
    """

    is_there: bool
    has_gain: bool
    has_share: bool = False
    size_power: int = 0


Tags = tuple[Tag, ...]


class Draw(NamedTuple):
    """One outcome of the first draw: its weight, the tags after it, and the arguments that it changes."""

    weight: str
    tags: Tags
    moved: dict[str, str]

    @property
    def paths(self) -> Expr:
        """The weight of the paths that go on from it."""
        return paths(self.tags, {name: parse(text) for name, text in self.moved.items()})


def _letters(tag: Tag) -> list[str]:
    return [letter for letter, has in zip("wgp", (tag.is_there, tag.has_gain, tag.has_share), strict=True) if has]


def name_of(tags: Tags) -> str:
    return "_".join(["paths", *(f"{''.join(_letters(tag))}{tag.size_power}" for tag in tags)])


def arguments_of(tags: Tags) -> list[str]:
    own = (f"{letter}{place}" for place, tag in enumerate(tags) for letter in _letters(tag))
    return ["m", "l", "r", "alpha", *own]


def paths(tags: Tags, values: dict[str, Expr]) -> ex.Call:
    """An argument that has no value stays as its name."""
    return ex.call(name_of(tags), *(values.get(name, ex.Symbol(name)) for name in arguments_of(tags)))


def first_draws(tags: Tags) -> Iterator[Draw]:
    """The rule itself. A species has weight 1 - alpha when it is found, and gains 1 with each draw."""
    yield Draw("r", tags, {"m": "m - 1", "r": "r + 1"})
    yield Draw("1", tags, {"m": "m - 1", "l": "l - 1", "r": "r + 1 - alpha"})
    for place, tag in enumerate(tags):
        w, drawn = f"w{place}", {"m": "m - 1"} | ({f"g{place}": f"g{place} - 1"} if tag.has_gain else {})
        if tag.is_there:
            yield Draw(w, tags, drawn | {w: f"{w} + 1"})
        else:
            found = (*tags[:place], tag._replace(is_there=True), *tags[place + 1 :])
            yield Draw("1", found, drawn | {"l": "l - 1", w: "1 - alpha"})


def _worth(tag: Tag, place: int) -> str:
    """After the m draws. A species that was not found has a share, and the first of the further draws finds it."""
    if tag.is_there:
        return f"rf(w{place}, {f'p{place}' if tag.has_share else 0})*(w{place} + alpha)^{tag.size_power}"
    return f"rf(1 - alpha, p{place} - 1)" if tag.has_share and not tag.size_power else "0"


def declaration_of(tags: Tags) -> Declaration:
    """`paths` for these tags. It is 0 where neither case applies."""
    step = " + ".join(f"{draw.weight}*{show(draw.paths)}" for draw in first_draws(tags))
    gains, powers = ([name for name in arguments_of(tags) if name[0] == letter] for letter in "gp")
    worth = "*".join(["1", *(_worth(tag, place) for place, tag in enumerate(tags))])
    end = " and ".join(["m = 0", f"l = {sum(not tag.is_there for tag in tags)}", *(f"{g} = 0" for g in gains)])
    cases, domain = (f"{step} if m >= 1", f"{worth} if {end}"), "*".join(["m!", *(f"({p} - 1)!" for p in powers)])
    return Declaration(show(paths(tags, {})), ("m", "l", *gains, *powers), cases, domain=domain)
