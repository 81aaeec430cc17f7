"""The closed form of `paths` for any tags, and its proof from the prediction rule by induction on m.

Each tag takes some of the m draws. The others fall anywhere else, and their weights add up to a Stirling number.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from math import comb
from typing import TYPE_CHECKING, NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.prediction_rule import Tag, Tags, arguments_of, first_draws, paths
from exactbnp.proof.kernel.rules import Step, apply
from exactbnp.proof.search.chain import Chain

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search


class _Way(NamedTuple):
    """A tag takes `draws` and has this `weight` for each choice of them. If it may take more, it adds `shift` to r."""

    weight: str
    draws: str = "0"
    shift: str = "0"
    is_new: bool = False
    is_picked: bool = False


class Part(NamedTuple):
    """factor ff(l - new, picked) S(row, l - new, alpha, r)."""

    factor: Expr
    row: Expr
    new: int
    picked: int
    r: Expr

    def at(self, values: dict[str, Expr]) -> "Part":
        factor, row, r = (ex.substitute(part, values) for part in (self.factor, self.row, self.r))
        return Part(factor, row, self.new, self.picked, r)


def _ways(tag: Tag, place: int) -> Iterator[_Way]:
    w, g, p, q = f"w{place}", f"g{place}", f"p{place}" if tag.has_share else "0", tag.size_power
    if tag.has_gain:
        weight = f"rf({w}, {g} + {p})" if tag.is_there else f"rf(1 - alpha, {g} + {p} - 1)"
        yield _Way(weight, g, is_new=not tag.is_there)
    elif tag.is_there:
        # The size is w + alpha, and (w + alpha) rf(w, a) = rf(w, a + 1) + (alpha - a) rf(w, a).
        for more in range(q + 1):
            yield _Way(f"hsu_shiue({q}, {more}, 0, -1, alpha - {p})*rf({w}, {p} + {more})", shift=f"{w} + {p} + {more}")
    elif tag.has_share or q:
        # size^q counts the ways to pick q of its draws, of which k are different.
        for k in range(1 if q else 0, q + 1):
            onto = sum((-1) ** (k - i) * comb(k, i) * i**q for i in range(k + 1))
            yield _Way(f"{onto}*rf(1 - alpha, {p} + {k - 1})", str(k), f"{p} + {k} - alpha", is_new=True)
    else:
        yield _Way("1", is_picked=True)


def parts_of(tags: Tags) -> list[Part]:
    """They add up to `paths`, in the names of its arguments."""
    parts = []
    for ways in product(*map(_ways, tags, range(len(tags)))):
        draws = [way.draws for way in ways if way.draws != "0"]
        row = parse(" - ".join(["m", *draws]))
        if len(draws) == 1:
            choices = [f"binomial(m, {draws[0]})"]
        else:
            choices = [f"ff(m, {' + '.join(draws)})", *(f"rgamma({each} + 1)" for each in draws)] if draws else []
        factor = ex.multiply(*map(parse, (*choices, *(way.weight for way in ways))))
        r = ex.add(ex.Symbol("r"), *(parse(way.shift) for way in ways))
        parts.append(Part(factor, row, sum(way.is_new for way in ways), sum(way.is_picked for way in ways), r))
    return parts


def stirling_factor(row: Expr, column: Expr, picked: int, alpha: Expr, r: Expr) -> Expr:
    falling = [ex.call("ff", column, ex.number(picked))] if picked else []
    return ex.multiply(*falling, ex.call("S", row, column, alpha, r))


def closed_form(tags: Tags) -> Expr:
    def term(part: Part) -> Expr:
        column = ex.add(ex.Symbol("l"), ex.number(-part.new))
        return ex.multiply(part.factor, stirling_factor(part.row, column, part.picked, ex.Symbol("alpha"), part.r))

    return ex.add(*map(term, parts_of(tags)))


def bounds(tags: Tags) -> list[str]:
    """What is nonnegative where the closed form holds. A species with no share must be drawn to count."""
    new = [(place, tag) for place, tag in enumerate(tags) if tag.has_gain and not tag.is_there]
    powers = (f"{name} - 1" for name in arguments_of(tags) if name[0] == "p")
    return ["m", *powers, *(f"g{place}" if tag.has_share else f"g{place} - 1" for place, tag in new)]


def lemma(search: "Search", beside: Goal, tags: Tags) -> str:
    integers = [name for name in arguments_of(tags) if name[0] in "mlgp"]
    route = partial(_by_the_first_draw, search=search, tags=tags)
    sides = show(paths(tags, {})), show(closed_form(tags))
    return search.library.lemma(beside, *sides, integers, bounds(tags), route, is_a_guess=False)


def _by_the_first_draw(goal: Goal, search: "Search", tags: Tags) -> Step:
    """The closed form is right at m = 0, and obeys the recurrence that declares `paths`."""

    def after_a_draw(case: Goal) -> Step:
        draws = list(first_draws(tags))
        uses = [{"times": f"-{draw.weight}", "at": draw.moved, "over": []} for draw in draws]
        own = [use for use, draw in zip(uses, draws, strict=True) if draw.tags == tags]
        chain = Chain(case).then({"rule": "induct", "uses": own}).then({"rule": "unfold", "path": [0]})
        for use, draw in zip(uses, draws, strict=True):
            if draw.tags != tags:
                chain = chain.then({"rule": "cite", "lemma": lemma(search, goal, draw.tags), "use": use})
        return chain.closed_by(search.prove)

    def by_cases(ordered: Goal) -> Step:
        step: Step = {"rule": "cases", "form": "m - 1"}
        later, start = apply(ordered, step)
        at_the_start = search.prove(start)
        return step | {"then": [after_a_draw(later), at_the_start]}

    return Chain(goal).then({"rule": "order", "measure": "m"}).closed_by(by_cases)
