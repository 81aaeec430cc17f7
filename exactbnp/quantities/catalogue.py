"""The quantities that have names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import any_symbols, is_sympy
from exactbnp.arithmetic.evaluate import evaluate_all
from exactbnp.arithmetic.protocol import Result, Size
from exactbnp.arithmetic.rows import at_each
from exactbnp.errors import InputError
from exactbnp.formulas.statistic import INDEXED, NAMED, K
from exactbnp.names import look_up
from exactbnp.oracle.cases import Case
from exactbnp.posterior.counts import Count
from exactbnp.posterior.draws import Draws
from exactbnp.posterior.posterior import Posterior
from exactbnp.posterior.statistic_reader import as_text
from exactbnp.priors.base import Prior
from exactbnp.quantities import stirling
from exactbnp.quantities.declaration import Cell, Needs, Quantity, by_rows
from exactbnp.quantities.statistics import INDEX_NAMES, of_statement

_NEW_SPECIES = "the number of new species"
_AFTER = "in m draws after the sample"


def _coefficients(prior: Prior, n: Size, js: list[Size], digits: int | None) -> list[Result]:
    if len(js) == 1:
        return [prior.V(n, js[0], digits=digits)]
    return evaluate_all(
        lambda ar: at_each(lambda j: prior.ratio(ar, 1, 1, n - 1, j - 1), js, range(1, n + 1), ar.number(0)),
        digits,
        symbolic=False,
    )


def _discovery(
    name: str, part: str, mass: str, meaning: str, support: tuple[str, ...], ks: Callable[[int, int], range]
) -> Quantity:
    """`ks` has the k at which it can be above 0, from m and the largest frequency of the sample."""

    def by_enumeration(case: Case) -> dict[Cell, mpq]:
        tables = [case.outcomes.discovery(each) for each in ("old", "new") if part in ("all", each)]
        return {(case.m, k): sum((table.get(k, 0) for table in tables), mpq(0)) for k in ks(case.m, case.sample.n + 1)}

    whose = {"all": "a species", "old": "a species of the sample", "new": "a species not in the sample"}[part]
    return Quantity(
        name,
        meaning,
        f"the probability that draw n+m+1 is of {whose} seen k times by then; k = 0 is a new species",
        Needs.POSTERIOR,
        ("m", "k"),
        by_rows(lambda posterior, m, wanted, digits: posterior.discoveries(m, wanted, part=part, digits=digits)),
        by_enumeration,
        statistic=f"E({mass}(k))",
        support=support,
        listed=lambda posterior, m: ks(m, max(posterior.sample.frequencies)),
    )


def _moment(name: str, statement: str, meaning: str, step: int) -> Quantity:
    """The mean of K (K + step) ... with s factors."""
    quantity = of_statement(statement, Needs.POSTERIOR)

    def values(posterior: Posterior, cells: Sequence[Cell], digits: int | None) -> list[Result]:
        m, s = cells[0]
        if not any_symbols(s):
            return quantity.values(posterior, cells, digits)
        from exactbnp.arithmetic.symbolic import SYMBOLIC as ar

        # For an open order there is only the definition.
        return [ar.sum(lambda l: ar.rising(l, s, step) * posterior.new_species_probability(m, l), "l", 0, m)]

    meaning = f"{meaning} of order s of {_NEW_SPECIES}"
    return replace(
        quantity,
        name=name,
        meaning=meaning,
        convention=f"{meaning} {_AFTER}",
        values=values,
        index_aliases={"r": "s"},
        support=("s >= 1",),
    )


def _distribution_function(law: Quantity, name: str, meaning: str, draws: Callable[[Any, Size], Draws]) -> Quantity:
    """The running sums of a law of K over its last index."""

    def row(model: Any, size: Size, wanted: list[Size], digits: int | None) -> list[Result]:
        ahead = draws(model, size)
        return Count.of(ahead, ahead.meaning(K)).cumulative(wanted, digits)

    def by_enumeration(case: Case) -> dict[Cell, mpq]:
        masses = law.by_enumeration(case)
        return dict(zip(masses, accumulate(masses.values()), strict=True))

    return replace(
        law,
        name=name,
        aliases=(),
        meaning=meaning,
        convention=law.convention.replace("probability of", "probability of at most"),
        values=by_rows(row),
        by_enumeration=by_enumeration,
        statistic=law.statistic.replace("=", "<="),
        support=("j >= 1", "n >= 1") if law.needs is Needs.PRIOR else (),
    )


_SPECIES_LAW = of_statement("Pr(K = l)", Needs.PRIOR)

QUANTITIES = (
    _discovery("discovery", "all", "D", "the discovery probability", (), lambda m, most: range(most + m + 1)),
    _discovery(
        "discovery-new",
        "new",
        "NewMass",
        "the new-species part of the discovery probability",
        ("k <= m",),
        lambda m, most: range(m + 1),
    ),
    _discovery(
        "discovery-old",
        "old",
        "OldMass",
        "the old-species part of the discovery probability",
        ("k >= 1",),
        lambda m, most: range(1, most + m + 1),
    ),
    of_statement(
        "E(1 - D(0))",
        Needs.POSTERIOR,
        name="coverage",
        meaning="the expected coverage",
        convention="the probability that draw n+m+1 is of a species seen by then",
        by_enumeration=lambda case: {(case.m,): 1 - case.new[0]},
    ),
    _new_species_law := of_statement(
        "Pr(K = l)",
        Needs.POSTERIOR,
        name="new-species-law",
        aliases=("law",),
        meaning="the probability of l new species",
        convention=f"the probability of l new species {_AFTER}",
        by_enumeration=lambda case: {(case.m, l): case.outcomes.law.get(l, mpq(0)) for l in range(case.m + 1)},
        index_aliases={"k": "l", "x": "l"},
        support=("l <= m",),
        stirling_row=lambda post, m: (m, post.prior.alpha, post.sample.n - post.sample.j * post.prior.alpha),
    ),
    _distribution_function(
        _new_species_law,
        "new-species-cdf",
        "the probability of at most l new species",
        lambda post, m: Draws(post.prior, post.sample, m),
    ),
    of_statement(
        "E(K)",
        Needs.POSTERIOR,
        name="expected-new-species",
        aliases=("mean",),
        meaning="the mean number of new species",
        convention=f"the expected number of new species {_AFTER}",
    ),
    of_statement(
        "Var(K)",
        Needs.POSTERIOR,
        name="variance",
        aliases=("new-species-variance",),
        meaning=f"the variance of {_NEW_SPECIES}",
        convention=f"the variance of {_NEW_SPECIES} {_AFTER}",
    ),
    _moment("moment", "E(K^s)", "the moment", step=0),
    _moment("factorial-moment", "E(ff(K, s))", "the falling factorial moment", step=-1),
    Quantity(
        "V",
        "the Gibbs coefficient V(n, j)",
        "a partition has probability V(n,j) prod_i (1 - alpha)_(n_i - 1); "
        "V(1,1) = 1 and V(n,j) = (n - j alpha) V(n+1,j) + V(n+1,j+1)",
        Needs.PRIOR,
        ("n", "j"),
        by_rows(_coefficients),
        lambda case: {(case.m + 1, j): case.outcomes.urn.V(case.m + 1, j) for j in range(1, case.m + 2)},
        index_aliases={"k": "j"},
        support=("1 <= j <= n",),
        defined_at=lambda cell: 1 <= cell[1] <= cell[0],
        listed=lambda prior, n: range(1, n + 1),
        stirling_row=lambda prior, n: (0, 0, 0),
    ),
    _species_law := replace(
        _SPECIES_LAW,
        name="species-law",
        meaning="the prior probability of j species",
        convention="the prior probability of j species among n individuals",
        indices=("n", "j"),
        by_enumeration=lambda case: {(case.m + 1, l + 1): case.outcomes.law.get(l, mpq(0)) for l in range(case.m + 1)},
        index_aliases={"k": "j"},
        statistic="Pr(K = j)",
        support=("1 <= j <= n",),
        stirling_row=lambda prior, n: (n, prior.alpha, 0),
    ),
    _distribution_function(
        _species_law, "species-cdf", "the prior probability of at most j species", Draws.before_data
    ),
    of_statement(
        "E(K)",
        Needs.PRIOR,
        name="expected-species",
        meaning="the prior mean number of species",
        convention="the prior expected number of species among n individuals",
        support=("n >= 1",),
    ),
    of_statement(
        "Var(K)",
        Needs.PRIOR,
        name="species-variance",
        meaning="the prior variance of the number of species",
        convention="the prior variance of the number of species among n individuals",
        support=("n >= 1",),
    ),
    Quantity(
        "partition-probability",
        "the probability of the sample's partition",
        "the probability of one particular partition that has the sample's frequencies",
        Needs.POSTERIOR,
        (),
        lambda posterior, cells, digits: [posterior.prior.eppf(posterior.sample, digits=digits)],
        lambda case: {} if case.m else {(): case.outcomes.urn.partition_probability(case.sample.frequencies)},
        aliases=("eppf",),
    ),
    *stirling.QUANTITIES,
)

_BY_NAME = {quantity.name: quantity for quantity in QUANTITIES}
_ALIASES = {alias: quantity.name for quantity in QUANTITIES for alias in quantity.aliases}


def quantity_named(name: object, has_sample: bool = True) -> Quantity:
    """A quantity of the catalogue, or a statistic, which is of the posterior if there is a sample."""
    if is_sympy(name):
        name = as_text(name, ("n", "j", "m", *INDEX_NAMES))[0]
    words = re.findall(r"\w+", name) if isinstance(name, str) else []
    if isinstance(name, str) and any(word in NAMED or word in INDEXED for word in words):
        return of_statement(name, Needs.POSTERIOR if has_sample else Needs.PRIOR)
    try:
        return look_up(name, _BY_NAME, "quantity", _ALIASES)
    except InputError as error:
        raise InputError(f"{error}; or it may be a statistic, such as M(1), Var(K), Cov(K, L) or Pr(R = l)") from None


def quantity_help() -> str:
    """The names, for a command's help."""
    alone, with_data = (
        ", ".join(each.name for each in QUANTITIES if (each.needs is Needs.POSTERIOR) == wanted)
        for wanted in (False, True)
    )
    return f"{alone}; given a sample, {with_data}; or a statistic, such as M(k), Var(K) or Pr(R = l)."
