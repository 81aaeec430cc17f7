"""The note's theorems, proved afresh from the claims file beside this one."""

from pathlib import Path

from exactbnp.note.findings import Finding, Status
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.theorems.claims_file import NamedClaim, read_claims
from exactbnp.theorems.verdicts import AS_EXPECTED, Verdicts, decide_all, outcome_of

THEOREMS = Path(__file__).with_name("theorems.toml")
# Far more than any needs, so that a slow or busy machine fails none.
SECONDS = 120.0
_PRIORS = {"gibbs": "Gibbs", "pitman-yor": "Pitman-Yor"}


def prove_theorems() -> Verdicts:
    return decide_all(read_claims(THEOREMS), SECONDS)


def finding_of(claim: NamedClaim, verdict: Verdict) -> Finding:
    scope = ", ".join([*([_PRIORS[claim.prior]] if claim.prior else []), *claim.hypotheses]) or "any numbers"
    status = Status(verdict.status) if outcome_of(claim, verdict) == AS_EXPECTED else Status.FAILED
    example = None
    if verdict.counterexample is not None:
        values = verdict.counterexample | {"value": verdict.rhs_value, "truth": verdict.lhs_value}
        example = {name: str(value) for name, value in values.items()}
    return Finding(
        f"proof:{claim.name}",
        claim.title,
        scope,
        status,
        counterexample=example,
        statement=claim.statement,
        conditions=verdict.conditions,
        reason="it was proved, and should be false" if verdict and not claim.holds else verdict.reason,
    )
