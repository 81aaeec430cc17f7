"""From DATA and the prior options to one posterior for each site, fitted if no parameter is given."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import exactbnp as eb
from exactbnp.cli.data import Loaded
from exactbnp.cli.priors import PriorOptions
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


def posteriors(loaded: Loaded, options: PriorOptions) -> Posteriors:
    given = options.given()
    by_site, notes, samples = [], list(loaded.notes), []
    left_out: dict[str, str] = {}
    if given is not None:
        notes.append(f"Prior: {given}, as given.")
    for name, sample in track(loaded.samples.items(), "sites"):
        label = loaded.label(name)
        if given is None and label and (reason := _obstacle(sample)):
            # One site without a maximum should not hide the others.
            left_out[name] = reason
            continue
        try:
            prior = given or _fitted(sample, options.family.name, f" for {name}" if label else "", notes)
            by_site.append((label, prior.given(sample)))
        except InputError as error:
            if label:
                raise InputError(f"site {name}: {error}") from error
            raise
        parameters = {"components": repr(prior)} if isinstance(prior, eb.Mixture) else prior.parameters
        described = {"family": type(prior).__name__, **parameters, "fitted": given is None}
        samples.append({**label, "n": sample.n, "j": sample.j, "prior": described})
    remarks = [f"Site {name} is left out: {reason}" for name, reason in left_out.items()]
    if not by_site:
        raise InputError(f"no site can be fitted; --pool adds them together. {remarks[0]}")
    facts = {"sites": samples, "left_out": left_out} if by_site[0][0] else samples[0]
    return Posteriors(by_site, notes + [f"{remark}." for remark in remarks], facts)


def _obstacle(sample: "Sample") -> str | None:
    from exactbnp.fitting.fit import obstacle

    return obstacle(sample)


def _fitted(sample: "Sample", family: str, where: str, notes: list[str]) -> "Prior":
    fit = eb.fit(sample, family)
    notes.append(f"Prior{where}: {fit}{f'; {fit.boundary}' if fit.boundary else ''}. The values take it as known.")
    prior: Prior = fit.prior
    return prior
