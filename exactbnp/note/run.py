"""Run the checks and the proofs, and report one finding for each claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from exactbnp.arithmetic.certify import certify, nearly
from exactbnp.arithmetic.convert import count, describe, one_or_more
from exactbnp.errors import InputError, LimitError
from exactbnp.note.displays import DISPLAYS, Comparisons, Display
from exactbnp.oracle import cases
from exactbnp.oracle.cases import Case
from exactbnp.oracle.urn import chance_of_new
from exactbnp.output.report import Report, abridge
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.progress import busy
from exactbnp.sample import Sample, checked_sample

DEFAULT_N = DEFAULT_M = 5
MAX_M = 40
MAX_N = 5000


class Status(StrEnum):
    CHECKED = "checked"
    PROVED = "proved"
    MISPRINT = "misprint"
    NO_CASES = "no cases"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Finding:
    """`cases` counts exact comparisons; a proof has none. The counterexample is the smallest one."""

    name: str
    what: str
    scope: str
    status: Status
    cases: int | None = None
    failures: int | None = None
    counterexample: dict[str, Any] | None = None
    premises: tuple[str, ...] = ()

    @property
    def outcome(self) -> str:
        if self.counterexample is not None:
            example = ", ".join(f"{name} = {abridge(value)}" for name, value in self.counterexample.items())
            label = "misprint: wrong" if self.status is Status.MISPRINT else "FAILED"
            return f"{label} in {self.failures} of {self.cases} cases; smallest: {example}"
        words = {
            Status.CHECKED: f"checked on {self.cases} cases",
            Status.PROVED: "proved for all" + (", given the premises" if self.premises else ""),
            Status.NO_CASES: "no case in this range",
            Status.FAILED: "FAILED: no proof was accepted",
        }
        return words[self.status]


@dataclass(frozen=True, repr=False)
class Verification:
    findings: tuple[Finding, ...]
    priors: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether everything holds, apart from the two known misprints."""
        return all(finding.status is not Status.FAILED for finding in self.findings)

    def __bool__(self) -> bool:
        return self.ok

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def report(self) -> Report:
        premises = dict.fromkeys(premise for finding in self.findings for premise in finding.premises)
        return Report(
            [{"claim": f.what, "range": f.scope, "outcome": f.outcome} for f in self.findings],
            [
                "Checked: equal, in exact fractions, to an enumeration of the predictive process.",
                f"Priors: {'; '.join(self.priors)}.",
                *(f"Premise: {premise}" for premise in premises),
                "Result: " + ("nothing failed." if self.ok else "FAILED."),
            ],
        )

    def __repr__(self) -> str:
        return "\n".join(f"{f.what} [{f.scope}]: {f.outcome}" for f in self.findings)

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


@busy("verifying")
def verify(
    prior: Prior | None = None, sample: Sample | None = None, m: Any = None, *, proofs: bool = True
) -> Verification:
    """Compare every display of the note with an enumeration, and replay the proofs that cover all m and k.

    By default it takes priors of every family, every sample with n <= 5 and every m <= 5. Each argument
    replaces that part of the range; m is a number or several.
    """
    ms = _chosen_m(m)
    samples = cases.small_samples(DEFAULT_N) if sample is None else [checked_sample(sample)]
    if samples[-1].n > MAX_N:
        raise LimitError(f"n = {samples[-1].n} is past the verifier's limit of {MAX_N}; use a smaller sample")
    priors, labels = _chosen_priors(prior, sample, samples[-1].n + max(ms) + 1)
    every = cases.cases(priors, samples, ms)
    sizes = f"n <= {DEFAULT_N}" if sample is None else f"n = {sample.n}, j = {sample.j}"
    sizes += f", m <= {DEFAULT_M}" if m is None else f", m = {','.join(map(str, ms))}"
    findings = [_check(display, every, sizes) for display in DISPLAYS]
    if prior is not None and not cases.is_rational(prior) and not isinstance(prior, Gibbs):
        findings.append(_check_irrational(prior, samples))
    return Verification((*findings, *(_proofs() if proofs else ())), tuple(labels))


def _chosen_m(m: Any) -> list[int]:
    if m is None:
        return list(range(DEFAULT_M + 1))
    chosen = set()
    for value in one_or_more(m):
        chosen.add(draws := count(value, "m"))
        if draws > MAX_M:
            raise LimitError(f"m = {draws} is past the enumeration's limit of {MAX_M}; the proofs cover every m")
    if not chosen:
        raise InputError("m must have at least one value")
    return sorted(chosen)


def _chosen_priors(prior: Prior | None, sample: Sample | None, individuals: int) -> tuple[list[Prior], list[str]]:
    if prior is None:
        priors = [p for p in cases.default_priors() if sample is None or p.admits(sample.n, sample.j)]
        return priors, list(map(repr, priors))
    if not isinstance(prior, Prior) or prior.symbolic:
        raise InputError(f"prior = {describe(prior)} must be a prior with numbers for parameters")
    if sample is not None:
        prior.given(sample)
    exact = cases.rational_prior(prior, individuals)
    stand_in = f"an exact Gibbs prior that agrees with {prior} to {cases.STAND_IN_DIGITS} digits"
    return [exact], [repr(prior) if exact is prior else stand_in]


def _check(display: Display, every: Sequence[Case], sizes: str) -> Finding:
    applicable = [case for case in every if display.applies(case)]
    total, failures, smallest = 0, 0, None
    for case in applicable:
        for k, value, truth in _comparisons(display, case):
            total += 1
            if value != truth:
                failures += 1
                where = {"prior": repr(case.prior), "frequencies": str(dict(case.sample.counts)), "m": case.m}
                where |= {} if k is None else {"k": k}
                smallest = smallest or where | {"value": str(value), "truth": str(truth)}
    if failures:
        status = Status.MISPRINT if display.misprint else Status.FAILED
    else:
        status = Status.CHECKED if total else Status.NO_CASES
    priors = len({id(case.prior) for case in applicable})
    scope = f"{priors} prior{'s' * (priors != 1)}, {sizes}"
    return Finding(display.name, display.what, scope, status, total, failures, smallest)


def _check_irrational(prior: Prior, samples: Sequence[Sample]) -> Finding:
    """The displays were checked on a stand-in that was made from V, so V itself still has to meet the rule."""
    places, digits, wrong = sorted({(sample.n, sample.j) for sample in samples}), cases.STAND_IN_DIGITS // 2, []
    for n, j in places:
        [value] = certify(lambda ar: [prior.ratio(ar, n, j, 1, 1)], digits)  # noqa: B023
        if abs((truth := nearly(chance_of_new(prior, n, j))) - value.lower) > truth / 10**digits:
            wrong.append({"prior": repr(prior), "n": n, "j": j, "value": str(value), "truth": f"{float(truth):.15g}"})
    what, status = f"V against the predictive rule, to {digits} digits", Status.FAILED if wrong else Status.CHECKED
    return Finding("predictive-rule", what, "1 prior", status, len(places), len(wrong), wrong[0] if wrong else None)


def _comparisons(display: Display, case: Case) -> Comparisons:
    try:
        yield from display.compare(case)
    except LimitError:
        raise
    except Exception as error:
        # The oracle has accepted this case, so a formula that cannot be evaluated here has failed.
        yield None, f"{type(error).__name__}: {error}", "a number"


def _proofs() -> list[Finding]:
    from exactbnp.note.proofs import note_proofs

    return [
        Finding(f"proof:{p.name}", p.what, p.scope, Status.PROVED if p.proved else Status.FAILED, premises=p.premises)
        for p in note_proofs()
    ]
