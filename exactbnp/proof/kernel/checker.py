"""Replay a certificate against the claim that it states. Imports none of the search. Trusted."""

import hashlib
import json
from typing import Any

from exactbnp.errors import InputError
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, require, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.conditions import side_conditions
from exactbnp.proof.kernel.rules import Goal, apply, fields

VERSION = 1
MAX_PROOF_DEPTH = 150


def digest(certificate: dict[str, Any]) -> str:
    """Reveals an edit that happens to leave a valid proof. No proof rests on it."""
    content = {name: value for name, value in certificate.items() if name != "sha256"}
    try:
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    except (TypeError, ValueError):
        raise Stuck("it cannot be written as JSON") from None


def _replay(goal: Goal, step: object, depth: int) -> None:
    require(depth <= MAX_PROOF_DEPTH, "the proof is nested too deeply")
    if not isinstance(step, dict) or type(step.get("then")) is not list:
        raise Stuck("a step must be an object with a list of subproofs")
    goals = apply(goal, step)
    require(len(goals) == len(step["then"]), "a step has the wrong number of subproofs")
    for subgoal, subproof in zip(goals, step["then"], strict=True):
        _replay(subgoal, subproof, depth + 1)


def check(certificate: Any, *, seconds: float = DEFAULT_SECONDS) -> Verdict:
    """Status "proved" if the certificate proves its claim; otherwise "undecided", with the reason."""
    return check_beside(None, certificate, seconds)


def check_beside(known: Claim | None, certificate: Any, seconds: float) -> Verdict:
    """`check`, reusing the arithmetic that `known` has remembered if it is the same claim."""
    claim = None
    with time_limit(seconds):
        try:
            require(isinstance(certificate, dict), "a certificate is a JSON object")
            require(certificate.get("version") == VERSION, f"this release reads version {VERSION} only")
            _, lhs, rhs, integers, hypotheses, proof, stated_digest = fields(
                certificate, version=int, lhs=str, rhs=str, integers=list, hypotheses=list, proof=dict, sha256=str
            )
            require(all(type(text) is str for text in integers + hypotheses), "names and hypotheses are text")
            claim = Claim(lhs, rhs, tuple(integers), tuple(hypotheses))
            worked = known if known is not None and known == claim else claim
            require(not worked.region.is_empty, "no point meets the hypotheses")
            _replay(Goal.of(worked), proof, 0)
            require(stated_digest == digest(certificate), "it was edited after it was written")
            return Verdict("proved", claim, certificate, side_conditions(worked))
        except (Stuck, InputError) as error:
            reason = str(error)
        except RecursionError:
            reason = "it is nested too deeply"
        except OutOfTime:
            reason = f"the check took more than {seconds:g} s"
    return Verdict("undecided", claim, reason=f"certificate rejected: {reason}")
