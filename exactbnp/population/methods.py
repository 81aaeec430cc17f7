"""Estimate the number of species by one method, or by all of them."""

import importlib
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from exactbnp.arithmetic.convert import one_or_more
from exactbnp.errors import ExactBNPError, InputError, UndecidedError
from exactbnp.names import known_name
from exactbnp.population.comparison import SizeComparison
from exactbnp.population.options import SizePrior, checked_flag, checked_level, checked_seed
from exactbnp.population.result import PopulationSize
from exactbnp.progress import busy
from exactbnp.rare_counts import removed_rare_counts
from exactbnp.sample import Sample, checked_sample


class SizeMethod(NamedTuple):
    module: str  # loaded on first use, so a classical estimate does not wait for numba
    options: tuple[str, ...]


_PRIOR = ("prior", "max_species")
_SAMPLING = (*_PRIOR, "seed", "tolerance", "min_ess", "max_r_hat", "max_draws", "cutoff")
METHODS = {
    "dp-mixture": SizeMethod("sampled.mixtures", (*_SAMPLING, "mass", "shape", "base_rate", "coarsen")),
    "moment": SizeMethod("sampled.mixtures", (*_SAMPLING, "max_rate", "normalise_jeffreys")),
    "pitman-yor": SizeMethod("classical.plug_in", ()),
    "finite-gibbs": SizeMethod("summed.finite_gibbs", (*_PRIOR, "alpha", "digits", "certify")),
    "gnedin": SizeMethod("summed.gnedin", ("gamma", "zeta", "digits")),
    "chao1": SizeMethod("classical.estimators", ("digits",)),
    "chao1-bc": SizeMethod("classical.estimators", ("digits",)),
    "ace": SizeMethod("classical.estimators", ("cutoff", "digits")),
    "jackknife": SizeMethod("classical.estimators", ("order", "digits")),
}


def check_options(methods: Iterable[str], options: Iterable[str]) -> None:
    """Refuse an option that none of the methods has, rather than ignore it."""
    names = list(methods)
    known = list(dict.fromkeys(option for name in names for option in METHODS[name].options))
    for option in options:
        if option not in known:
            raise InputError(
                f"{option} is not an option of {', '.join(names)}; the options are {', '.join(['level', *known])}"
            )


def population_size(
    sample: Sample,
    method: str = "dp-mixture",
    *,
    level: object = "0.95",
    seed: int | None = None,
    unfiltered: bool = False,
    **options: object,
) -> PopulationSize:
    """Estimate N, the number of species in the population, those never seen included.

    By default each species' count is Poisson, its rate comes from a Dirichlet process, and the estimate is the
    posterior median of N. The data bound N from below only: an upper limit comes from the model.

    Parameters
    ----------
    sample : Sample
    method : str
        dp-mixture, moment, pitman-yor, finite-gibbs, gnedin, chao1, chao1-bc, ace or jackknife.
    level : number
        The probability, or confidence, of the interval.
    seed : int, optional
        For the Monte Carlo methods. By default one is picked and reported.
    unfiltered : bool
        Vouch that no rare counts were removed. Otherwise a table that seems filtered gets only a lower bound.
    **options
        Those of the method, such as `prior`, `max_species` or `digits`; the manual's page lists them.

    Returns
    -------
    PopulationSize
        Its `kind` says whether it is Monte Carlo, exact, certified, frequentist, heuristic or a lower bound.

    Raises
    ------
    InputError
        If an option is wrong, or the method is undefined for these data.
    UndecidedError
        If the chains do not converge, or a sum cannot be certified.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.population_size(eb.datasets.load("cottontail"), "chao1").estimate  # 76 + 43^2 / (2 * 16)
    mpq(4281,32)
    >>> denoised = eb.Sample.from_frequencies({2: 60, 3: 35, 4: 20, 90: 3})
    >>> eb.population_size(denoised).interval
    (118, inf)
    """
    sample, name, exact_level = checked_sample(sample), known_name(method, METHODS, "method"), checked_level(level)
    options = {option: value for option, value in options.items() if value is not None}
    check_options([name], options)
    if seed is not None and "seed" in METHODS[name].options:
        options["seed"] = checked_seed(seed)

    def estimated() -> PopulationSize:
        module = importlib.import_module(f"exactbnp.population.{METHODS[name].module}")
        with busy(name):
            size: PopulationSize = getattr(module, name.replace("-", "_"))(sample, exact_level, **options)
        return size

    if not checked_flag(unfiltered, "unfiltered") and (cause := removed_rare_counts(sample)):
        # A classical formula still has its value; a posterior would only describe the filter.
        estimate = estimated().estimate if METHODS[name].module == "classical.estimators" else sample.j
        advice = "Only they tell of unseen species. If the table is complete, say so: unfiltered=True, or --unfiltered."
        return PopulationSize(
            name, "lower-bound", sample.j, estimate, (sample.j, math.inf), exact_level, notes=(cause, advice)
        )
    size = estimated()
    if sample.n == sample.j:
        return replace(size, notes=(*size.notes, "Every species was seen once, so the data set no upper limit on N."))
    if 1 not in sample.frequencies and not unfiltered:
        return replace(size, notes=(*size.notes, "There are no singletons. If they were removed, this does not hold."))
    return size


def compare_population_sizes(
    sample: Sample,
    methods: Iterable[str] | None = None,
    *,
    level: object = "0.95",
    seed: int | None = None,
    unfiltered: bool = False,
    **options: object,
) -> SizeComparison:
    """Estimate N by several methods, side by side.

    Parameters
    ----------
    sample : Sample
    methods : list of str, optional
        By default, all those of `population_size`.
    level, seed, unfiltered, **options
        As for `population_size`. Each option goes to the methods that have it.

    Returns
    -------
    SizeComparison
        It maps each method to its `PopulationSize`, and prints as a table. A method that refuses these data, or
        does not converge, keeps its row; `failures` has the reason.

    Raises
    ------
    InputError
        If a method or option is unknown, or the level, seed or prior on N is wrong.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sizes = eb.compare_population_sizes(eb.datasets.load("cottontail"), ["chao1", "jackknife"])
    >>> [float(size.estimate) for size in sizes.values()]
    [133.78125, 146.0]
    """
    sample, options = checked_sample(sample), {name: value for name, value in options.items() if value is not None}
    names = list(
        dict.fromkeys(
            known_name(name, METHODS, "method") for name in one_or_more(METHODS if methods is None else methods)
        )
    )
    if not names:
        raise InputError("methods is empty; name at least one, or leave it out for all")
    check_options(names, options)
    # A fault in these is the caller's, not one method's.
    SizePrior.checked(options.get("prior", "rissanen"), options.get("max_species"), sample)
    level, seed = checked_level(level), None if seed is None else checked_seed(seed)
    checked_flag(unfiltered, "unfiltered")

    outcomes: dict[str, PopulationSize | ExactBNPError] = {}
    for name in names:
        own = {option: value for option, value in options.items() if option in METHODS[name].options}
        try:
            outcomes[name] = population_size(sample, name, level=level, seed=seed, unfiltered=unfiltered, **own)
        except (InputError, UndecidedError) as error:
            outcomes[name] = error
    return SizeComparison(outcomes, level)
