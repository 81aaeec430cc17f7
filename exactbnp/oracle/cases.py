"""The priors, samples and m that the verifier runs over."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

from gmpy2 import double_fac, fac, mpq

from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.arithmetic.real import Real
from exactbnp.errors import InputError, NotRationalError
from exactbnp.families import default_families
from exactbnp.oracle.enumeration import Outcomes, outcomes
from exactbnp.oracle.urn import Urn
from exactbnp.posterior.posterior import Posterior
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.priors.mixture import Mixture
from exactbnp.priors.pitman_yor import PitmanYor, SymmetricDirichlet
from exactbnp.sample import Sample

STAND_IN_DIGITS = 30


@dataclass(frozen=True)
class Case:
    """One prior, sample and m. `general` is the same prior with its closed forms hidden."""

    prior: Prior
    general: Gibbs
    sample: Sample
    outcomes: Outcomes

    @property
    def m(self) -> int:
        return self.outcomes.m

    @cached_property
    def ks(self) -> list[int]:
        """Every k that can occur, and one that cannot."""
        return [*self.posterior.possible_frequencies(self.m), self.sample.n + self.m + 1]

    @cached_property
    def posterior(self) -> Posterior:
        return self.prior.given(self.sample)

    @cached_property
    def general_posterior(self) -> Posterior:
        return self.general.given(self.sample)

    @cached_property
    def new(self) -> dict[int, mpq]:
        """The truth among new species, by k."""
        return dict.fromkeys(self.ks, mpq(0)) | dict(self.outcomes.discovery("new"))

    @cached_property
    def old(self) -> dict[int, mpq]:
        return dict.fromkeys(self.ks, mpq(0)) | dict(self.outcomes.discovery("old"))

    @cached_property
    def published(self) -> dict[int, mpq]:
        """What the library gives for the 2012 formula, by k."""
        return {row.k: row.published for row in self.posterior.flp_comparison(self.m, self.ks)}


def from_last_row(alpha: mpq, row: Sequence[mpq]) -> Gibbs:
    """The Gibbs prior, up to len(row) individuals, whose last row of V is proportional to this one."""
    rows = [list(row)]
    for n in range(len(row) - 1, 0, -1):
        rows.append([(n - j * alpha) * rows[-1][j - 1] + rows[-1][j] for j in range(1, n + 1)])

    def tabulated(n: int, j: int) -> mpq:
        return rows[len(row) - n][j - 1] / rows[-1][0]

    return Gibbs(alpha, tabulated)


def two_urns(n: int, j: int) -> mpq:
    """A user's V for alpha = 1/2: an even mixture of Pitman-Yor priors with theta = 0 and theta = 1/2."""
    return mpq(fac(j - 1), 2**j * fac(n - 1)) + mpq(fac(j) * 2**n, 2 ** (j + 1) * double_fac(2 * n - 1))


def is_rational(prior: Prior) -> bool:
    try:
        prior.V(2, 1)
    except NotRationalError:
        return False
    return True


def default_priors() -> list[Prior]:
    """The first and last example of each family with rational coefficients, a mixture, and a user's own V."""
    declared = [
        family.make(*values) for family in default_families() for values in (family.examples[0], family.examples[-1])
    ]
    finite = [(mpq(1, 6), 1), (mpq(1, 3), 3), (mpq(1, 2), 5)]
    return [
        *filter(is_rational, dict.fromkeys(declared)),
        Mixture([(weight, SymmetricDirichlet("-2/3", species)) for weight, species in finite]),
        Gibbs("1/2", two_urns),
    ]


def rational_prior(prior: Prior, individuals: int) -> Prior:
    """The prior itself, or for irrational coefficients an exact Gibbs prior that agrees to many digits."""
    if is_rational(prior):
        return prior
    if isinstance(prior.alpha, Real):
        raise InputError(f"enumeration is exact, so it needs a fraction for alpha, and {prior} has none")
    row = certify(
        lambda ar: [prior.coefficient(ar, individuals, j) for j in range(1, individuals + 1)], STAND_IN_DIGITS
    )
    return from_last_row(prior.alpha, [enclosure.lower for enclosure in row])


def partitions(n: int, parts: int, largest: int | None = None) -> Iterator[tuple[int, ...]]:
    """The ways to write n as so many sizes, none above `largest`."""
    if n == parts == 0:
        yield ()
    for first in range(min(n - parts + 1, largest or n), -(-n // parts) - 1, -1) if 0 < parts <= n else ():
        yield from ((first, *rest) for rest in partitions(n - first, parts - 1, first))


def small_samples(most: int) -> list[Sample]:
    """Every sample of 1..most individuals."""
    sizes = (sorted((p for j in range(1, n + 1) for p in partitions(n, j)), reverse=True) for n in range(1, most + 1))
    return [Sample.from_frequencies(Counter(parts)) for of_one_n in sizes for parts in of_one_n]


def some_gibbs_prior(alpha: Scalar) -> Prior:
    """One that no closed form of a family fits."""
    if alpha < 0:
        return Mixture([(mpq(1, 3), SymmetricDirichlet(alpha, species)) for species in (3, 17, 100_003)])
    return Mixture([(mpq(1, 3), PitmanYor(alpha, 1)), (mpq(2, 3), PitmanYor(alpha, mpq(29, 3)))])


def cases(priors: Sequence[Prior], samples: Sequence[Sample], ms: Sequence[int]) -> list[Case]:
    """Every combination that the prior allows, the smallest first."""
    found = []
    for prior in priors:
        urn, general = Urn(prior), Gibbs(prior.alpha, cache(prior.V))
        for sample in samples:
            if urn.V(sample.n, sample.j):
                walk = islice(outcomes(urn, sample.frequencies), max(ms) + 1)
                found += [Case(prior, general, sample, each) for each in walk if each.m in ms]
    for case in found:
        # A user's V is refused here, as bad input, if it is wrong where the last draw needs it.
        case.outcomes.discovery("new")
    return sorted(found, key=lambda case: (case.sample.n + case.m, case.m))
