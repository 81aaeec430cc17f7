"""Finite mixtures of Gibbs priors that share alpha."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.certify import certify, refine
from exactbnp.arithmetic.convert import any_symbols, describe, parameter, shortest_text
from exactbnp.arithmetic.evaluate import evaluate_all
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Arithmetic, Number, Result, Scalar, Size, Sizes, Value
from exactbnp.errors import InputError, LimitError, NotRationalError
from exactbnp.families import Range
from exactbnp.formulas.gibbs_sums import components_given
from exactbnp.posterior.law_bounds import LawBounds, Mixed, new_species_bounds
from exactbnp.posterior.simulation import chances_of_new
from exactbnp.priors.base import Prior
from exactbnp.sample import Sample, SymbolicSample

# After more than these, no posterior weight is a fraction that anyone would give as a level.
_FEW_INDIVIDUALS = 20


@dataclass(frozen=True, init=False, repr=False)
class Mixture(Prior):
    """A finite mixture of priors that share alpha: V is the weighted sum of theirs.

    The posterior is a mixture too, with the `posterior_weights`.

    Parameters
    ----------
    components : list of (weight, Prior)
        The weights are numbers that add up to exactly 1, or symbols.

    Raises
    ------
    InputError
        If the priors differ in alpha, a weight is negative, or the weights do not add up to 1.

    Examples
    --------
    >>> import exactbnp as eb
    >>> prior = eb.Mixture([("1/2", eb.Dirichlet(1)), ("1/2", eb.Dirichlet(3))])
    >>> print(prior.expected_species(2))
    13/8
    """

    components: tuple[tuple[Scalar, Prior], ...]

    def __init__(self, components: Iterable[tuple[Number, Prior]]) -> None:
        pairs = list(components) if isinstance(components, Iterable) else []
        if not pairs or not all(isinstance(p, tuple | list) and len(p) == 2 and isinstance(p[1], Prior) for p in pairs):
            raise InputError(f"components = {describe(components)} must be a list of (weight, prior) pairs")
        weights, priors = [_weight(given) for given, _ in pairs], [prior for _, prior in pairs]
        if not any_symbols(*weights) and sum(weights) != 1:
            raise InputError(f"the weights add up to {describe(sum(weights))}, and must add up to exactly 1")
        for prior in priors:
            if prior.alpha != priors[0].alpha:
                raise InputError(
                    f"the components must share alpha, but one has {describe(priors[0].alpha)} "
                    f"and another {describe(prior.alpha)}"
                )
        self._store(alpha=priors[0].alpha, components=tuple(zip(weights, priors, strict=True)))

    @property
    def symbolic(self) -> bool:
        return any(any_symbols(weight) or prior.symbolic for weight, prior in self.components)

    def __repr__(self) -> str:
        return f"Mixture([{', '.join(f'({shortest_text(weight)}, {prior})' for weight, prior in self.components)}])"

    def posterior_weights(self, sample: Sample | SymbolicSample, *, digits: int | None = None) -> list[Result]:
        """The weight of each component after a sample: its prior weight times its V(n, j), over the mixture's V(n, j).

        Parameters
        ----------
        sample : Sample or SymbolicSample
        digits : int, optional
            Certify this many digits.

        Returns
        -------
        list
            In the order of `components`: exact fractions; with `digits`, enclosures; with symbols, sympy expressions.
            A component that rules out the sample has weight 0.

        Raises
        ------
        InputError
            If every component rules out the sample.
        NotRationalError
            If the weights need not be fractions, and `digits` is not given.

        Examples
        --------
        >>> import exactbnp as eb
        >>> prior = eb.Mixture([("1/2", eb.Dirichlet(1)), ("1/2", eb.Dirichlet(3))])
        >>> print(*prior.posterior_weights(eb.Sample.from_abundances([2, 1])))
        10/19 9/19
        """
        given = self.given(sample).sample

        def compute(ar: Arithmetic) -> list[Value]:
            weights = _posterior_weights(self, ar, given.n, given.j)
            return [weights.get(place, ar.number(0)) for place in range(len(self.components))]

        return evaluate_all(compute, digits, self.symbolic or any_symbols(given.n, given.j))

    def admits(self, n: int, j: int) -> bool:
        return bool(_possible(self, n, j))

    def coefficient(self, ar: Arithmetic, n: Size, j: Size) -> Value:
        return ar.total(_joint(self, ar, n, j).values())

    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        return ar.total(weight * prior.ratio(ar, n, j, m, l) for weight, prior in components_given(self, ar, n, j))


def _weight(given: Number) -> Scalar:
    weight = parameter(given, "weight")
    if not any_symbols(weight):
        Range(mpq(0), closed=True).check("weight", weight, given)
    return weight


def _possible(mixture: Mixture, n: Size, j: Size) -> dict[int, tuple[Scalar, Prior]]:
    """The components that can give j species among n individuals, by their place."""
    return {
        place: (weight, prior)
        for place, (weight, prior) in enumerate(mixture.components)
        if weight != 0 and (any_symbols(n, j) or prior.admits(n, j))
    }


def _joint(mixture: Mixture, ar: Arithmetic, n: Size, j: Size) -> dict[int, Value]:
    possible = _possible(mixture, n, j)
    return {place: ar.number(weight) * prior.coefficient(ar, n, j) for place, (weight, prior) in possible.items()}


def _posterior_weights(mixture: Mixture, ar: Arithmetic, n: Size, j: Size) -> dict[int, Value]:
    """Bayes' rule. The components share alpha, so the likelihoods differ only in V."""
    joint = _joint(mixture, ar, n, j)
    if len(joint) == 1:
        return dict.fromkeys(joint, ar.number(1))
    total = ar.total(joint.values())
    return {place: ar.settled(part / total, 1) for place, part in joint.items()}


@components_given.register(Mixture)
def _weighted_components(mixture: Mixture, ar: Arithmetic, n: Size, j: Size) -> list[tuple[Value, Prior]]:
    return [
        (weight * share, prior)
        for place, weight in _posterior_weights(mixture, ar, n, j).items()
        for share, prior in components_given(mixture.components[place][1], ar, n, j)
    ]


@new_species_bounds.register
def _mixed_bounds(mixture: Mixture, ar: Balls, n: int, j: int, m: int) -> LawBounds | None:
    def weighted(finer: Balls) -> list[tuple[Value, Prior]] | None:
        found = components_given(mixture, finer, n, j)
        return found if all(as_ball(weight).rel_accuracy_bits() >= ar.aim for weight, _ in found) else None

    parts = []
    # Large n or parameters cost the weights more bits than a search has to spare.
    for weight, prior in refine(weighted, ar.aim):
        if (law := new_species_bounds(prior, ar, n, j, m)) is None:
            return None
        parts.append((as_ball(weight), law))
    fractions = []
    if n <= _FEW_INDIVIDUALS:
        with suppress(NotRationalError, LimitError):
            fractions = [as_fraction(weight) for weight, _ in components_given(mixture, EXACT, n, j)]
    return Mixed(parts, fractions) if len(parts) > 1 else parts[0][1]


@chances_of_new.register
def _chances_of_one_component(mixture: Mixture, n: int, j: int, random: Random) -> Callable[[int, int], float]:
    weights = certify(lambda ar: list(_posterior_weights(mixture, ar, n, j).values()), 15)
    _, chosen = random.choices(list(_possible(mixture, n, j).values()), list(map(float, weights)))[0]
    return chances_of_new(chosen, n, j, random)
