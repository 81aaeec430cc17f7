"""One trial of the soundness campaign: a claim, the prover's verdicts on it, and the oracle's judgement."""

from contextlib import suppress

from exactbnp.errors import InputError
from exactbnp.proof.kernel.budget import OutOfTime, time_limit
from exactbnp.proof.prover import by_proof, prove
from exactbnp.proof.search.strategy import Search


def trial(claim, oracle, seconds=2.0):
    """(what the oracle finds, the verdict, whether anything was wrong)."""
    try:
        verdict = prove(claim["lhs"], claim["rhs"], claim["integers"], claim["hypotheses"], seconds=seconds)
    except InputError:
        return "", "refused", False
    if verdict.status == "refuted":
        flawed, wrong = True, not oracle.is_genuine(claim, verdict)
    else:
        flawed = oracle.flaw(claim) is not None
        wrong = flawed and verdict.status == "proved"
    # `prove` tries points first, which would hide a fault in the checker; so try for a proof alone too.
    if flawed and verdict.claim is not None:
        with suppress(OutOfTime), time_limit(seconds / 10):
            wrong |= by_proof(verdict.claim, Search(), seconds).status == "proved"
    return "false or undefined" if flawed else "no flaw found", verdict.status, wrong
