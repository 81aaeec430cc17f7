"""From DATA and the prior options to one posterior for each site, fitted if no parameter is given."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.cli.data import Loaded
from exactbnp.errors import InputError
from exactbnp.progress import track

if TYPE_CHECKING:
    from exactbnp.posterior.posterior import Posterior
    from exactbnp.priors.base import Prior
    from exactbnp.sample import Sample


@dataclass(frozen=True)
class Posteriors:
    """`by_site` pairs the columns that name a site, none for a single sample, with its posterior."""

    by_site: list[tuple[dict[str, Any], "Posterior"]]
    notes: list[str]
    facts: dict[str, Any]


def posteriors(loaded: Loaded, family: options.Family | None, given: "Prior | None") -> Posteriors:
    by_site, notes, samples = [], list(loaded.notes), []
    if given is not None:
        notes.append(f"Prior: {given}, as given.")
    for name, sample in track(loaded.samples.items(), "sites"):
        label = loaded.label(name)
        try:
            prior = given or _fitted(sample, family, f" for {name}" if label else "", notes)
            by_site.append((label, prior.given(sample)))
        except InputError as error:
            if label:
                raise InputError(f"site {name}: {error}") from error
            raise
        described = {"family": type(prior).__name__, **prior.parameters, "fitted": given is None}
        samples.append({**label, "n": sample.n, "j": sample.j, "prior": described})
    return Posteriors(by_site, notes, {"sites": samples} if by_site[0][0] else samples[0])


def _fitted(sample: "Sample", family: options.Family | None, where: str, notes: list[str]) -> "Prior":
    fit = eb.fit(sample, options.family_class(family))
    notes.append(f"Prior{where}: {fit}{f'; {fit.boundary}' if fit.boundary else ''}. The values take it as known.")
    prior: Prior = fit.prior
    return prior
