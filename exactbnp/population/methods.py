"""Estimate the number of species by one method, or by all of them."""

import importlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from exactbnp.arithmetic.convert import describe, one_or_more
from exactbnp.errors import InputError, UndecidedError
from exactbnp.population.comparison import Comparison
from exactbnp.population.options import USUAL_LEVEL, SizePrior, checked_level, checked_seed
from exactbnp.population.result import PopulationSize
from exactbnp.progress import busy
from exactbnp.sample import Sample, checked_sample


class Method(NamedTuple):
    module: str  # loaded on first use, so a classical estimate does not wait for numba
    options: tuple[str, ...]


_PRIOR = ("prior", "max_species")
_SAMPLING = (*_PRIOR, "seed", "tolerance", "min_ess", "max_r_hat", "max_draws", "cutoff")
METHODS = {
    "dp-mixture": Method("sampled.mixtures", (*_SAMPLING, "mass", "shape", "base_rate")),
    "moment": Method("sampled.mixtures", (*_SAMPLING, "max_rate", "normalise_jeffreys")),
    "pitman-yor": Method("classical.plug_in", ()),
    "finite-gibbs": Method("summed.finite_gibbs", (*_PRIOR, "alpha", "digits", "certify")),
    "gnedin": Method("summed.gnedin", ("gamma", "zeta", "digits")),
    "chao1": Method("classical.estimators", ("digits",)),
    "chao1-bc": Method("classical.estimators", ("digits",)),
    "ace": Method("classical.estimators", ("cutoff", "digits")),
    "jackknife": Method("classical.estimators", ("order", "digits")),
}


def checked_method(method: object) -> str:
    if type(method) is str and method in METHODS:
        return method
    name = method.strip().lower().replace("_", "-") if isinstance(method, str) else ""
    if name not in METHODS:
        raise InputError(f"method = {describe(method)} must be one of {', '.join(METHODS)}")
    return name


def check_options(methods: Iterable[str], options: Iterable[str]) -> None:
    """Refuse an option that none of the methods has, rather than ignore it."""
    names = list(methods)
    known = list(dict.fromkeys(option for name in names for option in METHODS[name].options))
    for option in options:
        if option not in known:
            raise InputError(
                f"{option} is not an option of {', '.join(names)}; the options are {', '.join(['level', *known])}"
            )


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@cache
def _estimator(name: str) -> Callable[..., PopulationSize]:
    module = METHODS[name].module
    loaded = importlib.import_module(f"exactbnp.population.{module}")
    estimator: Callable[..., PopulationSize] = getattr(loaded, name.replace("-", "_"))
    if module != "classical.estimators":  # those take less time than setting up a status line does
        estimator = busy(name)(estimator)
    return estimator


def population_size(
    sample: Sample, method: str = "dp-mixture", *, level: Any = USUAL_LEVEL, seed: int | None = None, **options: Any
) -> PopulationSize:
    """Estimate N, the number of species in the population, with an interval at this level.

    A Monte Carlo method runs until its interval is stable, or raises UndecidedError. Without a `seed` it picks
    one and reports it; the other methods need none. docs/population-size.md lists each method's options.
    """
    sample, name = checked_sample(sample), checked_method(method)
    if options:
        check_options([name], options := _given(options))
    if seed is not None and "seed" in METHODS[name].options:
        options["seed"] = checked_seed(seed)
    return _estimator(name)(sample, checked_level(level), **options)


def compare_population_sizes(
    sample: Sample,
    methods: Iterable[str] | None = None,
    *,
    level: Any = USUAL_LEVEL,
    seed: int | None = None,
    **options: Any,
) -> Comparison:
    """All methods, or those named, side by side. Each option goes to the methods that have it.

    A method that refuses these data, or does not converge, keeps its row and gives the reason.
    """
    sample, options = checked_sample(sample), _given(options)
    names = list(dict.fromkeys(map(checked_method, METHODS if methods is None else one_or_more(methods))))
    if not names:
        raise InputError("methods is empty; name at least one, or leave it out for all")
    check_options(names, options)
    # A fault in these is the caller's, not one method's.
    SizePrior.checked(options.get("prior", "rissanen"), options.get("max_species"), sample)
    level, seed = checked_level(level), None if seed is None else checked_seed(seed)

    results, failures, undecided = {}, {}, []
    for name in names:
        own = {option: value for option, value in options.items() if option in METHODS[name].options}
        try:
            results[name] = population_size(sample, name, level=level, seed=seed, **own)
        except (InputError, UndecidedError) as error:
            failures[name] = str(error)
            undecided += [name] * isinstance(error, UndecidedError)
    return Comparison(tuple(names), results, failures, level, tuple(undecided))
