"""Run the checks and the proofs, and report one finding for each claim."""

from collections.abc import Sequence
from itertools import starmap
from typing import Any

from exactbnp.arithmetic.certify import certify, nearly
from exactbnp.arithmetic.convert import count, describe, one_or_more
from exactbnp.errors import InputError, LimitError
from exactbnp.note.displays import DISPLAYS, Comparisons, Display
from exactbnp.note.findings import Finding, Status, Verification
from exactbnp.oracle import cases
from exactbnp.oracle.cases import Case
from exactbnp.oracle.urn import chance_of_new
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.progress import busy
from exactbnp.sample import Sample, checked_sample

DEFAULT_N = DEFAULT_M = 5
MAX_M = 40
MAX_N = 5000


@busy("verifying")
def verify(
    prior: Prior | None = None, sample: Sample | None = None, m: Any = None, *, proofs: bool = True
) -> Verification:
    """Prove the theorems of Cerquetti's note, and compare every display with an enumeration.

    The note corrects the discovery probability of Favaro, Lijoi and Prünster (2012). Each of its theorems is proved
    from the prediction rule, for all n, m and k, as one certificate; the formula of 2012 is refuted. The displays,
    with the steps of the proofs and the library's own formulas, are compared in exact fractions over a range.

    Parameters
    ----------
    prior : Prior, optional
        The one prior of that range. By default it has ten, from every family with rational coefficients.
    sample : Sample, optional
        Its one sample. By default it has every sample with n <= 5.
    m : int or several, optional
        Its numbers of further draws. By default they are 0 to 5.
    proofs : bool
        False leaves out the theorems, which do not depend on the other arguments.

    Returns
    -------
    Verification
        It prints as a summary. `ok` says whether nothing failed. `findings` has one entry for each theorem (proved or
        refuted) and each display (checked on so many cases, or a known misprint), and `report()` lists them.
        `theorems` is the `Verdicts` on the theorems, with their statements, conditions and certificates.

    Raises
    ------
    InputError
        If the prior has symbols, or does not allow the sample.
    LimitError
        If m is past 40, or n past 5,000.

    Examples
    --------
    >>> import exactbnp as eb
    >>> result = eb.verify(eb.Gnedin("1/2"), m=1)
    >>> result.ok, result["eq4"].status.value
    (True, 'checked')
    >>> result.theorems["theorem1"]
    proved: E(NewMass(k)) = rf(1 - alpha, k)*binomial(m, k)...
      where 1 <= k <= m
    ...
    >>> print(result.theorems["remark2"].lhs_value, result.theorems["remark2"].rhs_value)
    1/8 0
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
    if not proofs:
        return Verification(tuple(findings), tuple(labels))
    from exactbnp.note.proofs import finding_of, prove_theorems  # it loads the prover

    theorems = prove_theorems()
    return Verification((*findings, *starmap(finding_of, theorems.pairs())), tuple(labels), theorems)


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
