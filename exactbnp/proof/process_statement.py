"""When a claim is about the process, and what it then takes for granted. The claim prints all of it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from exactbnp.errors import InputError
from exactbnp.families import declared_by
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.means import OF_ONE_SIZE, OPERATORS
from exactbnp.proof.kernel.names import NAME
from exactbnp.proof.kernel.parser import Known, parse_case
from exactbnp.proof.kernel.process import ProcessClaim, without_operators
from exactbnp.proof.kernel.sequences import BUILT_IN, Declaration
from exactbnp.proof.meaning_of_v import MeaningOfV, by_recursion
from exactbnp.proof.notation import in_plain_language

Stated = tuple[str, str, tuple[str, ...], tuple[str, ...], tuple[Declaration, ...]]


def _called(sides: Sequence[str]) -> set[str]:
    return set(re.findall(rf"({NAME.pattern})\s*[(\[]", " ".join(sides)))


def is_meant(sides: Sequence[str], known: Known, has_prior: bool) -> bool:
    """It has E or its kin; or under a prior it has counts c(i), and names the n or j that they add up to."""
    if operators := _called(sides).intersection(OPERATORS).difference(known):
        if not has_prior:
            raise InputError(f'{min(operators)}( ) needs a prior: "gibbs" for every Gibbs prior, or a family by name')
        return True
    names = NAME.findall(" ".join(sides))
    has_counts = "c" in _called(sides) or any(name[:2] == "c_" and name[2:] in names for name in names)
    return has_prior and has_counts and not {"n", "j"}.isdisjoint(names)


def fit_to_divide_by(meaning: MeaningOfV, sides: Sequence[str]) -> MeaningOfV:
    """A mean divides by V(n, j). The checker cannot divide by a mixture's sum, so only its recursion is used."""
    value, _ = parse_case(meaning.declaration.cases[0], BUILT_IN)
    if ex.is_call(value, "+") and _called(sides).intersection(OPERATORS):
        return replace(meaning, declaration=by_recursion(meaning.discount))
    return meaning


def with_counts(hypothesis: str, known: Known) -> str:
    """c_1 and c[1] are the count c(1) in a hypothesis, as they are in the sides."""
    parts = re.split(r"(\s*(?:[<>=!]=|[<>=])\s*)", hypothesis)
    parts[::2] = [in_plain_language(part, known, (), always_counts=True) for part in parts[::2]]
    return "".join(parts)


def integers(sides: Sequence[str]) -> list[str]:
    return ["m", "n", "j"] if _called(sides).intersection(OPERATORS) else ["n", "j"]


def compared_names(expr: ex.Expr) -> set[str]:
    """Those that an event compares with a count, as l in Pr(K = l). They are whole numbers."""
    events = (without_operators(node) for node in ex.walk(expr) if ex.is_call(node, "Pr"))
    return set().union(*map(ex.free_names, events)) - ex.indices(expr)


def _supports(claim: ProcessClaim) -> Iterator[tuple[ex.Expr, int]]:
    """Each index of a statistic that no sum moves, with its least value: no species is seen 0 times."""
    for node in ex.walk(ex.call("+", *claim.sides)):
        if isinstance(node, ex.Call) and node.head in (*OF_ONE_SIZE, "PowerSum"):
            least = 0 if node.head in OF_ONE_SIZE and OF_ONE_SIZE[node.head].powers else 1
            index = node.args[0]
            with suppress(Stuck):
                value = Claim("0", "0").goal().scope.rational(index).integer
                if value is None or value < least:
                    raise InputError(f"the index of {show(node)} must be a whole number from {least}")
            if ex.free_names(index).isdisjoint(claim.indices_as_written):
                yield index, least


def _most_species(meaning: MeaningOfV) -> list[str]:
    """A prior with finitely many species gives no sample with more."""
    prior, many = meaning.prior, 10**12
    if prior is None or prior.symbolic or not declared_by(type(prior)) or prior.admits(many, many):
        return []
    return [f"j <= {bisect_left(range(1, many), True, key=lambda j: not prior.admits(j, j))}"]


def claim(stated: Stated, meaning: MeaningOfV) -> ProcessClaim:
    """For any sample; or before any data, if the hypotheses say that n = 0."""
    found = ProcessClaim(*stated, show(meaning.discount))
    is_before_data = found.region.implies(-found.region.ring.symbols["n"])
    implied = ["j = 0", "m >= 1"] if is_before_data and "m" in found.integers else ["1 <= j <= n"]
    implied += [] if is_before_data else _most_species(meaning)
    written = {"".join(text.split()) for text in found.hypotheses}
    found = replace(found, hypotheses=(*found.hypotheses, *(t for t in implied if t.replace(" ", "") not in written)))
    for index, least in _supports(found):
        with suppress(Stuck):
            if not found.region.implies(found.plain_goal().scope.integer(index) - least):
                found = replace(found, hypotheses=(*found.hypotheses, f"{show(index)} >= {least}"))
    return found
