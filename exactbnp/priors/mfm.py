"""The mixture of finite mixtures (Miller and Harrison): symmetric Dirichlet priors with a random number of species."""

from abc import ABCMeta, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import perm, prod
from typing import Any, ClassVar

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.certify import checked_digits
from exactbnp.arithmetic.convert import any_symbols, count, describe, shortest_text, to_ball
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Arithmetic, Number, Scalar, Size, Value
from exactbnp.arithmetic.rising_products import Rising, RisingProduct
from exactbnp.errors import InputError, LimitError
from exactbnp.families import Range, all_families, family, family_named, parameter
from exactbnp.formulas.gibbs_sums import components_given
from exactbnp.names import look_up
from exactbnp.posterior.mass_laws import chance_all_seen
from exactbnp.priors import uncertified
from exactbnp.priors.base import Prior
from exactbnp.priors.component_law import ComponentLaw
from exactbnp.priors.latent import LatentPrior
from exactbnp.priors.mixture import Mixture
from exactbnp.priors.pitman_yor import SymmetricDirichlet
from exactbnp.sample import Sample, checked_sample

MAX_TABLE = 10_000
_ABOVE_ZERO, _PROBABILITY = Range(mpq(0)), Range(mpq(0), mpq(1))


class _ByLaw(ABCMeta):
    """Each law of N is a family of its own, with numbers for parameters. The public class makes the right one."""

    def __call__(cls, *arguments: Any, **named: Any) -> Any:
        return (with_law if cls is MixtureOfFiniteMixtures else super().__call__)(*arguments, **named)


@dataclass(frozen=True, repr=False)
class MixtureOfFiniteMixtures(Prior, metaclass=_ByLaw):
    """A random number N of species, with Dirichlet(g, ..., g) abundances.

    Call it as `MixtureOfFiniteMixtures(g, components)`. Unless N is bounded, values need `digits=`. alpha = -g, and::

        V(n, j) = g^j sum_N p(N) N (N-1) ... (N-j+1) / (g N)_n

    Parameters
    ----------
    g : number
        Above 0.
    components : str, tuple or mapping
        The prior p(N). The first four of these are laws of N - 1:
        "poisson(rate)", "geometric(p)", "negative-binomial(size, p)", "beta-negative-binomial(size, a, b)";
        "uniform(most)" on 1..most; or a table such as {1: "1/4", 3: "3/4"}. A tuple such as ("poisson", rate) takes
        any kind of number, or a symbol. Fits and tables know the laws as "mfm-poisson" and so on.

    Raises
    ------
    InputError
        If the law is unknown, a parameter is out of range, or a table does not add up to exactly 1.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.MixtureOfFiniteMixtures("1/2", "poisson(1)").V(4, 2, digits=12))
    0.0142971349759
    >>> print(eb.MixtureOfFiniteMixtures(1, {1: "1/4", 3: "3/4"}).V(4, 2))
    1/80
    """

    g: Scalar = parameter("The Dirichlet weight of each component, above 0", _ABOVE_ZERO)  # noqa: RUF009

    def posterior_components(self, sample: Sample, *, digits: int | None = None) -> ComponentLaw:
        """The posterior law of N, the number of species in the population.

        P(N | sample) is the term of that N in V(n, j), over the whole sum.

        Parameters
        ----------
        sample : Sample
        digits : int, optional
            Certify this many digits. Without it the values are exact, which needs a bounded N.

        Returns
        -------
        ComponentLaw
            Index it by N. It has `mean`, `variance`, `cdf`, `quantile` and `interval`.

        Raises
        ------
        InputError
            If the prior rules out the sample, or has symbols.

        Examples
        --------
        >>> import exactbnp as eb
        >>> prior = eb.MixtureOfFiniteMixtures(1, "geometric(1/100)")
        >>> law = prior.posterior_components(eb.datasets.load("cottontail"), digits=5)
        >>> print(law[150], law.mean(), law.interval())
        0.018813 163.19 (129, 207)
        """
        given = self.given(checked_sample(sample))
        if self.symbolic:
            raise InputError(f"the law of N needs numbers, but {self} has symbols")
        return ComponentLaw(self, given.sample.n, given.sample.j, None if digits is None else checked_digits(digits))


class _ByFormula(MixtureOfFiniteMixtures, LatentPrior):
    """p(N) is a product of gamma functions."""

    law_name: ClassVar[str]

    @cached_property
    def alpha(self) -> Scalar:
        return -self.g

    def __repr__(self) -> str:
        values = ", ".join(shortest_text(value) for name, value in self.parameters.items() if name != "g")
        return f"MixtureOfFiniteMixtures(g={shortest_text(self.g)}, components={self.law_name}({values}))"

    @abstractmethod
    def probability(self, library: Any, N: Any, *parameters: Any) -> Any:
        """p(N) as it is usually written, in sympy or mpmath. The certified values do not use it."""

    def formula(self, ar: Arithmetic, n: Size, j: Size) -> Value:
        import sympy

        from exactbnp.arithmetic.sympy_base import bound

        g, *others = map(ar.scalar, self.parameters.values())

        def term(N: Any) -> Any:
            return self.probability(sympy, N, *others) * ar.rising(g * N, j, -g) / ar.rising(g * N, n)

        total: Value = bound(sympy.Sum, term, "N", j, self.parameters.get("most", sympy.oo), integer=True)
        return total

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        """To about 30 digits and not certified: the posterior mean of g (N - j) / (g N + n)."""
        mp, (g, *others) = uncertified.context(self, n, j, *self.parameters.values())

        def log_posterior(x: Any) -> Any:
            return mp.log(self.probability(mp, x + j, *others) * mp.rf(x + 1, j) / mp.rf(g * (x + j), n))

        new = uncertified.mean(mp, log_posterior, lambda x: g * x / (g * (x + j) + n), discrete=True)
        return new, (1 - new) / (n + j * self.g)

    def scale(self, j: int, goal: int) -> arb:
        return to_ball(self.g) ** (j - 1) * self.constant(j)

    @abstractmethod
    def constant(self, j: int) -> arb:
        """p(N) (N-1)! / x! over `numerator` at x = N - j."""


def _family(law: str, *example: Any, also_called: tuple[str, ...] = ()) -> Any:
    name, title = f"mfm-{law}", f"{law} MFM"
    return family(name, title=title, examples=[example], by_default=False, also_called=also_called)


@_family("poisson", "1/2", 1, also_called=("mfm", "MixtureOfFiniteMixtures"))
class MFMPoisson(_ByFormula):
    law_name = "poisson"
    rate: Scalar = parameter("The mean of N - 1", _ABOVE_ZERO)

    def probability(self, library: Any, N: Any, *parameters: Any) -> Any:
        (rate,) = parameters
        return library.exp(-rate) * rate ** (N - 1) / library.gamma(N)

    def numerator(self, j: int) -> RisingProduct:
        return RisingProduct((), base=self.rate, over_factorial=True)

    def constant(self, j: int) -> arb:
        return (-to_ball(self.rate)).exp() * to_ball(self.rate) ** (j - 1)


class _NegativeBinomial(_ByFormula):
    """N - 1 is the number of failures before `size` successes, each of which has probability p."""

    size: Scalar
    p: Scalar

    def probability(self, library: Any, N: Any, *parameters: Any) -> Any:
        size, p = (1, *parameters)[-2:]
        return library.gamma(N - 1 + size) / (library.gamma(size) * library.gamma(N)) * p**size * (1 - p) ** (N - 1)

    def numerator(self, j: int) -> RisingProduct:
        return RisingProduct((Rising(1, 1, j + self.size - 2),), base=1 - self.p)

    def constant(self, j: int) -> arb:
        size = to_ball(self.size)
        return to_ball(self.p) ** size * to_ball(1 - self.p) ** (j - 1) / size.gamma()


@_family("geometric", "7/11", "1/10")
class MFMGeometric(_NegativeBinomial):
    law_name, size = "geometric", mpq(1)
    p: Scalar = parameter("The probability of a success", _PROBABILITY)


@_family("negative-binomial", 2, "5/2", "1/3")
class MFMNegativeBinomial(_NegativeBinomial):
    law_name = "negative-binomial"
    size: Scalar = parameter("Successes, above 0", _ABOVE_ZERO, held=lambda n: 2)
    p: Scalar = parameter("The probability of a success", _PROBABILITY)


@_family("beta-negative-binomial", "2/3", 1, 4, 3)
class MFMBetaNegativeBinomial(_ByFormula):
    """The negative binomial whose p is Beta(a, b). p(N) falls as N^(-1-a)."""

    law_name = "beta-negative-binomial"
    size: Scalar = parameter("Successes, above 0", _ABOVE_ZERO, held=lambda n: 1)
    a: Scalar = parameter("The first shape of the Beta law of p", _ABOVE_ZERO, held=lambda n: 4)
    b: Scalar = parameter("Its second shape", _ABOVE_ZERO)

    def probability(self, library: Any, N: Any, *parameters: Any) -> Any:
        (size, a, b), gamma = parameters, library.gamma
        ways = gamma(N - 1 + size) / (gamma(size) * gamma(N))
        beta = gamma(size + a) * gamma(N - 1 + b) / gamma(N - 1 + size + a + b)
        return ways * beta * gamma(a + b) / (gamma(a) * gamma(b))

    def numerator(self, j: int) -> RisingProduct:
        return RisingProduct((Rising(1, 1, j + self.size - 2), Rising(1, j - 1 + self.b, self.size + self.a, -1)))

    def constant(self, j: int) -> arb:
        size, a, b = map(to_ball, (self.size, self.a, self.b))
        return size.rising(a) * b.rising(a) / a.gamma()


@_family("uniform", 1, 12)
class MFMUniform(_ByFormula):
    """In fractions it is the table of its values."""

    law_name = "uniform"
    most: Size = parameter("N is uniform on 1..most", Range(mpq(1), closed=True), whole=True)

    @cached_property
    def table(self) -> "MFMTable":
        if self.most > MAX_TABLE:
            raise LimitError(f"exact values would add up more than {MAX_TABLE:,} priors; {limits.USE_DIGITS}")
        return MFMTable(self.g, dict.fromkeys(range(1, self.most + 1), mpq(1, self.most)))

    def coefficients(self, ar: Arithmetic, n: Size, js: Sequence[Size]) -> list[Value]:
        if ar.symbolic or not ar.exact:
            return super().coefficients(ar, n, js)
        return [self.table.coefficient(ar, n, j) for j in js]

    def admits(self, n: int, j: int) -> bool:
        return any_symbols(self.most) or j <= self.most

    def stop(self, j: int) -> int:
        return int(self.most - j + 1)

    def probability(self, library: Any, N: Any, *parameters: Any) -> Any:
        return 1 / parameters[0]

    def numerator(self, j: int) -> RisingProduct:
        return RisingProduct((Rising(1, 1, j - 1),))

    def constant(self, j: int) -> arb:
        return 1 / arb(self.most)

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        """By Bayes' rule over the values of N."""
        if any_symbols(n, j, self.most):
            return super().predictive_rule(n, j)
        limits.check_work((self.most * n) ** 2, "take a smaller sample, or fewer components")
        g, values = self.g, range(j, self.most + 1)
        joint = {N: perm(N, j) / prod(g * N + i for i in range(n)) for N in values}
        new = sum(p * g * (N - j) / (g * N + n) for N, p in joint.items()) / sum(joint.values())
        return new, (1 - new) / (n + j * g)


@components_given.register(MFMUniform)
def _components_in_fractions(prior: MFMUniform, ar: Arithmetic, n: Size, j: Size) -> list[tuple[Value, Prior]]:
    return [(ar.number(1), prior)] if ar.symbolic or not ar.exact else components_given(prior.table, ar, n, j)


@chance_all_seen.register(_ByFormula)
def _first_term(prior: _ByFormula, ar: Numeric, n: int, j: int) -> Value:
    return ComponentLaw(prior, n, j, None).probability(ar, j)


@dataclass(frozen=True, init=False, repr=False)
class MFMTable(Mixture, MixtureOfFiniteMixtures):  # type: ignore[misc]
    """A finite mixture, so it has the closed forms of its components."""

    def __init__(self, g: Number, table: Mapping[Any, Number]) -> None:
        if not 0 < len(table) <= MAX_TABLE:
            raise InputError(f"a table of p(N) must have 1 to {MAX_TABLE:,} entries, and this has {len(table):,}")
        self._store(**family_named(MFMUniform).checked({"g": g}))
        entries = sorted(((count(N, "N", 1), p) for N, p in table.items()), key=lambda entry: entry[0])
        Mixture.__init__(self, [(p, SymmetricDirichlet(-self.g, N)) for N, p in entries])

    def __repr__(self) -> str:
        entries = ", ".join(f"{each.parameters['species']}: {shortest_text(p)}" for p, each in self.components)
        return f"MixtureOfFiniteMixtures(g={shortest_text(self.g)}, components={{{entries}}})"


def with_law(g: Number, components: object) -> Prior:
    from exactbnp.priors import text

    if isinstance(components, str):
        components = text.read_law(components)
    if isinstance(components, Mapping):
        return MFMTable(g, components)
    laws = {each.name.removeprefix("mfm-"): each for each in all_families() if each.name.startswith("mfm-")}
    if not isinstance(components, tuple | list) or not components or not isinstance(components[0], str):
        raise InputError(f"components = {describe(components)} must be {text.LAWS}")
    name, *values = components
    named = values.pop() if values and isinstance(values[-1], dict) else {}
    law = look_up(name, laws, "the law of N")
    error = f"write the law of N as {law.name.removeprefix('mfm-')}({', '.join(list(law.parameters)[1:])})"
    return text.made(law, error, [g, *values], named)
