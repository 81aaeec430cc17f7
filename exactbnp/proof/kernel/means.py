"""What E, Var, Cov and Pr mean: sums over the paths of the prediction rule. Trusted.

A polynomial in sums over species is a sum over tuples of different species, and each of those gets a tag. Any other
function of K and L is summed against the chance of each value, for which the whole sample is one tag.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import factorial
from typing import NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require, tick
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.prediction_rule import Tag, Tags, declaration_of, first_draws, name_of, paths
from exactbnp.proof.kernel.theory import Function, Theory

MAX_DEGREE = 6
MAX_TERMS = 600
_ZERO, _ONE, _N, _J, _M = ex.number(0), ex.number(1), ex.Symbol("n"), ex.Symbol("j"), ex.Symbol("m")


class _Total(NamedTuple):
    """After the draws, the sum over the species that meet the conditions of size^size_power times `powers` of share."""

    old: bool = True
    new: bool = True
    sizes: tuple[Expr, ...] = ()
    must_gain: bool = False
    powers: tuple[Expr, ...] = ()
    size_power: int = 0


# The library has a table like this one. The checker keeps its own, so that it need not trust the library.
PLAIN = {
    "K": _Total(old=False, must_gain=True),
    "L": _Total(old=False, size_power=1),
    "R": _Total(new=False, must_gain=True),
}
OF_ONE_SIZE = {
    "M": _Total(),
    "Old": _Total(new=False),
    "New": _Total(old=False),
    "D": _Total(powers=(_ONE,)),
    "OldMass": _Total(new=False, powers=(_ONE,)),
    "NewMass": _Total(old=False, powers=(_ONE,)),
}
OPERATORS = ("E", "Var", "Cov", "Pr")


class _Monomial(NamedTuple):
    """`factor` times the `totals`, summed over the `ranges`, the innermost first."""

    factor: Expr
    totals: tuple[_Total, ...] = ()
    ranges: tuple[tuple[str, Expr, Expr], ...] = ()


class _NoPolynomial(Stuck):
    pass


def has_indexed_statistic(expr: Expr) -> bool:
    return any(ex.is_call(node, *OF_ONE_SIZE, "PowerSum") for node in ex.walk(expr))


def is_random(expr: Expr) -> bool:
    return not ex.free_names(expr).isdisjoint(PLAIN) or has_indexed_statistic(expr)


def _is_in(expr: Expr, *counts: str) -> bool:
    """Whether it has no other statistics."""
    return not has_indexed_statistic(expr) and ex.free_names(expr).intersection(PLAIN) <= set(counts)


def _small_number(expr: Expr) -> int:
    if not (isinstance(expr, ex.Number) and expr.value in range(1, MAX_DEGREE + 1)):
        raise _NoPolynomial(f"a power or order in a statistic must be a number from 1 to {MAX_DEGREE}")
    return int(expr.value)


def _indicator(comparison: Expr) -> Expr:
    """1 if it holds and 0 if not. The lower index of a binomial must be a whole number, so the difference is one."""
    assert isinstance(comparison, ex.Call)
    sign, gap = comparison.head, ex.subtract(*comparison.args[:: -1 if "<" in comparison.head else 1])
    if sign in ("=", "==", "!="):
        return ex.subtract(_ONE, _is_zero(gap)) if sign == "!=" else _is_zero(gap)
    return is_nonnegative(gap if "=" in sign else ex.subtract(gap, _ONE))


def is_nonnegative(gap: Expr) -> Expr:
    return ex.call("binomial", gap, gap)


def _is_zero(gap: Expr) -> Expr:
    return ex.call("binomial", _ZERO, gap)


def _partitions(totals: Sequence[_Total]) -> Iterator[list[_Total]]:
    """Each way in which some of the sums can be at one and the same species."""
    if not totals:
        yield []
        return
    a, *others = totals
    for blocks in _partitions(others):
        yield [a, *blocks]
        for place, b in enumerate(blocks):
            both = (a.old and b.old, a.new and b.new, a.sizes + b.sizes, a.must_gain or b.must_gain)
            joint = _Total(*both, a.powers + b.powers, a.size_power + b.size_power)
            yield [*blocks[:place], joint, *blocks[place + 1 :]]


class _Role(NamedTuple):
    """One way to tag a species: `factor` times the tag, with this gain and this power of its share."""

    tag: Tag
    factor: Expr
    gain: Expr
    power: Expr


def _roles(total: _Total, is_old: bool, origin: Expr) -> list[_Role]:
    """For a species whose size is `origin` before the draws."""
    has_share, power = bool(total.powers), ex.add(*total.powers)
    if not total.sizes:
        roles = [_Role(Tag(is_old, False, has_share, total.size_power), _ONE, _ZERO, power)]
        # Take off the case in which it is not drawn, unless it is worth nothing then.
        if total.must_gain and (is_old or (has_share and not total.size_power)):
            roles.append(_Role(Tag(is_old, True, has_share), ex.number(-1), _ZERO, power))
        return roles
    size, *others = dict.fromkeys(total.sizes)
    if sum(isinstance(each, ex.Number) for each in (size, *others)) > 1:
        return []
    factors, gain = [_is_zero(ex.subtract(size, other)) for other in others], ex.subtract(size, origin)
    factors += [ex.subtract(_ONE, _is_zero(gain))] if total.must_gain else []
    return [_Role(Tag(is_old, True, has_share), ex.multiply(*factors, *[size] * total.size_power), gain, power)]


def _over_different_species(body: Expr, sizes: Sequence[str]) -> Expr:
    """The sum over tuples of different species of the sample: the last is any species, less each of the others."""
    if not sizes:
        return body
    *others, last = sizes
    every = ex.Sum(ex.multiply(ex.call("c", ex.Symbol(last)), body), last, _ONE, _N)
    repeats = (ex.negate(ex.substitute(body, {last: ex.Symbol(other)})) for other in others)
    return _over_different_species(ex.add(every, *repeats), others)


class Means:
    """Writes out statements, and declares in the theory each `paths` that they use. `taken` has all names in use.

    A part that drops out of a mean stays in it times zero, so that the proof has to show it to be defined.
    """

    def __init__(self, theory: Theory, alpha: Expr, has_sample: bool, taken: set[str]) -> None:
        self.theory, self.alpha, self.has_sample, self.taken = theory, alpha, has_sample, taken
        self.tags: dict[str, Tags] = {}
        self._terms_left = MAX_TERMS

    def written_out(self, expr: Expr) -> Expr:
        """A mean within a mean is a constant, and comes first."""
        return ex.rewrite(expr, self._operator)

    def _operator(self, node: Expr) -> Expr | None:
        args = ex.children(node)
        if ex.is_call(node, "Var", "Cov"):
            x, y = args[0], args[-1]
            return ex.subtract(self._mean(ex.multiply(x, y)), ex.multiply(self._mean(x), self._mean(y)))
        if ex.is_call(node, "Pr"):
            return self._by_law(ex.multiply(*map(_indicator, args)))
        return self._mean(args[0]) if ex.is_call(node, "E") else None

    def _fresh(self, name: str) -> str:
        name = next(
            f"{name}{number}" for number in range(1, len(self.taken) + 2) if f"{name}{number}" not in self.taken
        )
        self.taken.add(name)
        return name

    def _mean(self, statistic: Expr) -> Expr:
        try:
            monomials = self._multiplied_out(statistic)
        except _NoPolynomial:
            if _is_in(statistic, "K", "L"):
                return self._by_law(statistic)
            raise
        terms = []
        for factor, totals, ranges in monomials:
            terms.append(self._term(factor, totals))
            for limits in ranges:
                terms[-1] = ex.Sum(terms[-1], *limits)
        return ex.add(*terms)

    def _term(self, factor: Expr, totals: Sequence[_Total]) -> Expr:
        is_zero = factor == _ZERO or (ex.is_call(factor, "*") and _ZERO in ex.children(factor))
        if is_zero or not (self.has_sample or all(total.new for total in totals)):
            factor, totals = ex.multiply(_ZERO, factor, *(_is_zero(k) for total in totals for k in total.sizes)), ()
        if is_random(factor):
            return ex.add(*self._by_tags(totals, factor))
        return ex.multiply(factor, ex.add(*self._by_tags(totals, _ONE))) if totals else factor

    def _factor(self, expr: Expr, whole: Expr) -> list[_Monomial]:
        """Beside other statistics, any function of K may stay in the factor."""
        try:
            return self._multiplied_out(expr)
        except _NoPolynomial:
            if _is_in(expr, "K") and not _is_in(whole, "K", "L"):
                return [_Monomial(expr)]
            raise

    def _multiplied_out(self, expr: Expr) -> list[_Monomial]:
        tick()
        args = ex.children(expr)
        if not is_random(expr):
            return [_Monomial(expr)]
        if isinstance(expr, ex.Symbol):
            return [_Monomial(_ONE, (PLAIN[expr.name],))]
        if isinstance(expr, ex.Sum) and not is_random(ex.add(expr.lower, expr.upper)):
            index = self._fresh("t")
            inner = self._multiplied_out(ex.substitute(expr.body, {expr.index: ex.Symbol(index)}))
            limits = (index, expr.lower, expr.upper)
            # The zero is for what multiplies the sum where it is empty.
            return [*(each._replace(ranges=(*each.ranges, limits)) for each in inner), _Monomial(_ZERO)]
        if ex.is_call(expr, "+"):
            return [monomial for arg in args for monomial in self._multiplied_out(arg)]
        if ex.is_call(expr, "*"):
            return self._product(args)
        if ex.is_call(expr, "^", "rf", "ff", "binomial") and isinstance(expr, ex.Call):
            order, step = _small_number(args[1]), {"^": 0, "rf": 1}.get(expr.head, -1)
            scale = ex.number(Fraction(1, factorial(order) if expr.head == "binomial" else 1))
            return self._product([scale, *(ex.add(args[0], ex.number(step * t)) for t in range(order))])
        if ex.is_call(expr, "PowerSum") and not is_random(args[0]):
            at_least_one = ex.multiply(_ZERO, ex.call("factorial", ex.subtract(args[0], _ONE)))
            return [_Monomial(_ONE, (_Total(powers=args),)), _Monomial(at_least_one)]
        if isinstance(expr, ex.Call) and expr.head in OF_ONE_SIZE and not is_random(args[0]):
            return [_Monomial(_ONE, (OF_ONE_SIZE[expr.head]._replace(sizes=args),))]
        raise _NoPolynomial("only K and L may enter a statistic other than as a polynomial")

    def _product(self, factors: Sequence[Expr]) -> list[_Monomial]:
        found, whole = [_Monomial(_ONE)], ex.multiply(*factors)
        for others in (self._factor(factor, whole) for factor in factors):
            degree = sum(max(len(each.totals) for each in part) for part in (found, others))
            if len(found) * len(others) > MAX_TERMS or degree > MAX_DEGREE:
                raise _NoPolynomial(f"a statistic in a proof may have degree {MAX_DEGREE}, and {MAX_TERMS} terms")
            found = [
                _Monomial(ex.multiply(a.factor, b.factor), a.totals + b.totals, a.ranges + b.ranges)
                for a in found
                for b in others
            ]
        return found

    def _by_tags(self, totals: Sequence[_Total], of_k: Expr) -> Iterator[Expr]:
        """The mean of their product, times a function of K."""
        for blocks in _partitions(totals):
            kinds = ([True] * (block.old and self.has_sample) + [False] * block.new for block in blocks)
            for are_old in product(*kinds):
                sizes = [self._fresh("i") if is_old else "" for is_old in are_old]
                origins = [ex.Symbol(size) if size else _ZERO for size in sizes]
                choices = product(*map(_roles, blocks, are_old, origins))
                if terms := [self._tagged(list(zip(roles, origins, strict=True)), of_k) for roles in choices]:
                    yield _over_different_species(ex.add(*terms), [size for size in sizes if size])

    def _tagged(self, species: list[tuple[_Role, Expr]], of_k: Expr) -> Expr:
        """The sum over the number s of species at the end, when the further draws are made too."""
        species.sort(key=lambda each: each[0].tag)
        tags, s = tuple(role.tag for role, _ in species), self._fresh("s")
        values = {f"w{place}": ex.subtract(origin, self.alpha) for place, (_, origin) in enumerate(species)}
        tagged = (ex.negate(values[f"w{place}"]) for place, tag in enumerate(tags) if tag.is_there)
        for place, (role, _) in enumerate(species):
            values |= {f"g{place}": role.gain, f"p{place}": role.power}
        values |= {"l": ex.subtract(ex.Symbol(s), _J), "r": ex.add(self._weight_of_sample, *tagged)}
        last = ex.add(_N, _M, *(role.power for role, _ in species))
        require(of_k == _ONE or not any(tag.has_share for tag in tags), "beside a mass, K must enter as a polynomial")
        term = ex.multiply(
            ex.substitute(of_k, {"K": values["l"]}), self._v(last, ex.Symbol(s)), self._paths(tags, values)
        )
        # A function of K need have no value below K = 0.
        total = ex.Sum(term, s, _J if self.has_sample and of_k != _ONE else _ONE, last)
        return self._given_the_sample(ex.multiply(*(role.factor for role, _ in species), total))

    def _by_law(self, statistic: Expr) -> Expr:
        """K = k on the paths that find k species, and L = t on those on which the sample gains m - t."""
        require(_is_in(statistic, "K", "L"), "a chance can be proved for an event in K and L only")
        k, t = ex.Symbol(self._fresh("k")), ex.Symbol(self._fresh("t"))
        if "L" in ex.free_names(statistic):
            values: dict[str, Expr] = {"l": k, "r": _ZERO, "w0": self._weight_of_sample, "g0": ex.subtract(_M, t)}
            weight = self._paths((Tag(is_there=True, has_gain=True),), values)
        else:
            weight = self._paths((), {"l": k, "r": self._weight_of_sample})
        term = ex.multiply(ex.substitute(statistic, {"K": k, "L": t}), self._v(ex.add(_N, _M), ex.add(_J, k)), weight)
        # Before any data the first draw is new.
        least = _ZERO if self.has_sample else _ONE
        total = ex.Sum(ex.Sum(term, t.name, least, _M) if "L" in ex.free_names(statistic) else term, k.name, least, _M)
        return self._given_the_sample(total)

    @property
    def _weight_of_sample(self) -> Expr:
        return ex.subtract(_N, ex.multiply(_J, self.alpha))

    def _v(self, n: Expr, j: Expr) -> Expr:
        """With the names that V takes by default."""
        return ex.call("V", n, j, *ex.children(parse("V(0, 0)", known=self.theory.declarations))[2:])

    def _given_the_sample(self, total: Expr) -> Expr:
        return ex.divide(total, self._v(_N, _J)) if self.has_sample else total

    def _paths(self, tags: Tags, values: dict[str, Expr]) -> Expr:
        tick()
        self._terms_left -= 1
        require(self._terms_left >= 0, f"the statement has more than {MAX_TERMS} terms when it is written out")
        self._declare(tags)
        return paths(tags, values | {"alpha": self.alpha})

    def _declare(self, tags: Tags) -> None:
        """After those that it calls. It is a polynomial and m falls with each call, so it is well defined."""
        if (name := name_of(tags)) not in self.tags:
            require(name not in self.theory.functions, "a sequence has a name of the checker's own")
            for later in (draw.tags for draw in first_draws(tags) if draw.tags != tags):
                self._declare(later)
            declaration = declaration_of(tags)
            self.theory.functions[name] = Function(declaration, self.theory.declarations | {name: declaration})
            self.tags[name] = tags
