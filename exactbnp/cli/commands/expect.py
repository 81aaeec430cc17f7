"""exactbnp expect"""

import os
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.cli.data import DataOptions, load
from exactbnp.cli.posteriors import Models, models
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import InputError
from exactbnp.output.report import Format, Report
from exactbnp.progress import at_sizes

if TYPE_CHECKING:
    from exactbnp.arithmetic.protocol import Result
    from exactbnp.posterior.posterior import Posterior
    from exactbnp.priors.base import Prior
    from exactbnp.priors.component_law import ComponentLaw


def command(
    *,
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="[DATA] STATISTIC...",
            show_default=False,
            help="A file, - or a bundled data set. Then polynomials in K, L, R, M(k), Old(k), New(k), D(k) and "
            "PowerSum(q), or Shannon, for their means; or Var(x), Cov(x, y) or Pr(x = 2); or names such as coverage. "
            "Under a mixture, `weights` lists the posterior weights; under mfm, N is the number of species.",
        ),
    ],
    m: options.DrawsOption = None,
    n: Annotated[
        list[str] | None, typer.Option("-n", metavar="LIST", help="With no DATA: the number of individuals.")
    ] = None,
    prior: PriorOptions,
    variance: Annotated[bool, typer.Option("--variance", help="Add the variance of each statistic.")] = False,
    interval: Annotated[bool, typer.Option("--interval", help="Add an equal-tail interval for each.")] = False,
    level: Annotated[str, typer.Option(metavar="NUMBER", help="The probability of the interval.")] = "0.95",
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    form: options.FormatOption = Format.TABLE,
    reading: DataOptions,
) -> None:
    """The mean, variance or covariance of any statistic, after m more draws or before any data.

    m is 0 by default. Without parameters, the prior is fitted to DATA. For a whole law, use `exactbnp table`.

    \b
    Examples:
      exactbnp expect naegleria_aerobic "M(1)" -m 250 --variance --interval
      exactbnp expect naegleria_aerobic "Cov(M(1), M(2))" "PowerSum(2)" -m 250,1e6
      exactbnp expect cottontail weights --prior "1/2*dirichlet(50) + 1/2*dirichlet(80)"
      exactbnp expect "M(2)" -n 10 --alpha 1/2 --theta 1 --exact
    """
    digits = options.chosen_digits(exact, digits)
    note, kind = options.guarantee(digits)
    chosen: Models | None = None
    subjects: list[tuple[dict[str, Any], Prior | Posterior]]
    if n is None:
        data, statistics = _data_and_statistics(arguments)
        chosen = models(load(data, reading), prior, {"expect": True})
        subjects = [(site.label, site.posterior) for site in chosen.sites if site.posterior]
    elif m is not None or (given := prior.given()) is None:
        raise InputError("-n is for the prior alone: it needs the prior's parameters, and takes neither DATA nor -m")
    else:
        subjects, statistics = [({}, given)], arguments
    size = "m" if n is None else "n"
    sizes = options.whole_numbers(n or m or "0", size)

    def row(model: "Prior | Posterior", statistic: str, draws: int) -> dict[str, Any]:
        found = {size: draws, "statistic": statistic}
        if statistic.strip() == "N":
            law = _law_of_species(model, digits)
            found |= {"value": law.mean()} | ({"variance": law.variance()} if variance else {})
            return found | (dict(zip(("lower", "upper"), law.interval(level), strict=True)) if interval else {})
        found["value"] = eb.compute(statistic, model, digits=digits, **{size: draws})
        if variance:
            found["variance"] = model.variance(statistic, draws, digits=digits)
        if interval:
            found["lower"], found["upper"] = model.interval(statistic, draws, level, digits=digits)
        return found

    def rows_of(model: "Prior | Posterior", statistic: str) -> list[dict[str, Any]]:
        if statistic.strip().lower() == "weights":
            return [{size: 0, "statistic": name, "value": weight} for name, weight in _weights(model, digits)]
        return at_sizes(partial(row, model, statistic), sizes, f"values of {size}")

    rows = [label | found for label, model in subjects for each in statistics for found in rows_of(model, each)]
    notes = [note, "The value of a statistic is its mean."]
    if interval:
        notes.append(f"lower, upper: the equal-tail interval of probability {level}.")
        kind |= {"level": level}
    if chosen is None:
        options.emit(Report(rows, [f"Prior: {subjects[0][1]}, as given.", *notes], kind), form)
    else:
        chosen.emit(rows, notes, kind, form)


def _weights(model: "Prior | Posterior", digits: int | None) -> "list[tuple[str, Result]]":
    if not isinstance(model, eb.Posterior) or not isinstance(model.prior, eb.Mixture):
        raise InputError("weights needs DATA and a mixture, such as --prior '1/2*dirichlet(1) + 1/2*dirichlet(20)'")
    names = (f"weight of {component}" for _, component in model.prior.components)
    return list(zip(names, model.prior.posterior_weights(model.sample, digits=digits), strict=True))


def _law_of_species(model: "Prior | Posterior", digits: int | None) -> "ComponentLaw":
    if not isinstance(model, eb.Posterior) or not isinstance(model.prior, eb.MixtureOfFiniteMixtures):
        raise InputError(
            "N, the number of species in the population, needs DATA and a prior such as --prior 'mfm(1, poisson(90))'; "
            "see also `exactbnp population`"
        )
    assert isinstance(model.sample, eb.Sample)
    return model.prior.posterior_components(model.sample, digits=digits)


def _data_and_statistics(arguments: list[str]) -> tuple[str, list[str]]:
    """DATA comes first, or last as in `exactbnp table`."""
    if len(arguments) < 2:
        raise InputError("give DATA and a statistic, such as naegleria_aerobic 'M(1)'; or a statistic and -n")

    def is_data(text: str) -> bool:
        return text == "-" or text in eb.datasets.names() or os.path.exists(text.partition("::")[0])

    if is_data(arguments[-1]) and not is_data(arguments[0]):
        return arguments[-1], arguments[:-1]
    return arguments[0], arguments[1:]
