"""Replay a certificate against the claim that it states. Imports none of the search. Trusted."""

import hashlib
import json
from typing import Any, SupportsFloat

from exactbnp.errors import InputError
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, require, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.counts import apply_to_sample
from exactbnp.proof.kernel.declaring import declare
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.kernel.rules import apply, fields, read_lemma
from exactbnp.proof.kernel.sequences import Declaration

# Version 3 is for claims about the process. Any other claim is still written in version 2.
VERSION, PROCESS_VERSION = 2, 3
MAX_PROOF_DEPTH = 150
_FIELDS = {"lhs": str, "rhs": str, "integers": list, "hypotheses": list, "proof": dict, "sha256": str, "version": int}
_ADDED_IN_VERSION_2: dict[str, type] = {"sequences": list, "definitions": list, "lemmas": list}
_ADDED = {1: {}, 2: _ADDED_IN_VERSION_2, 3: _ADDED_IN_VERSION_2 | {"discount": str, "rule": list}}


def digest(certificate: dict[str, Any]) -> str:
    """Reveals an edit that happens to leave a valid proof. No proof rests on it."""
    content = {name: value for name, value in certificate.items() if name != "sha256"}
    try:
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    except (TypeError, ValueError):
        raise Stuck("it cannot be written as JSON") from None


def _replay(goal: Goal, step: object, depth: int, is_of_sample: bool = False) -> None:
    require(depth <= MAX_PROOF_DEPTH, "the proof is nested too deeply")
    if not isinstance(step, dict) or type(step.get("then")) is not list:
        raise Stuck("a step must be an object with a list of subproofs")
    goals = apply_to_sample(goal, step) if is_of_sample else [(each, False) for each in apply(goal, step)]
    require(len(goals) == len(step["then"]), "a step has the wrong number of subproofs")
    for (subgoal, has_sample), subproof in zip(goals, step["then"], strict=True):
        _replay(subgoal, subproof, depth + 1, has_sample)


def _texts(values: list[Any]) -> tuple[str, ...]:
    require(all(type(text) is str for text in values), "names, hypotheses and cases are text")
    return tuple(values)


def _declaration(record: object) -> Declaration:
    head, integers, cases = fields(record, head=str, integers=list, cases=list)
    return Declaration(head, tuple(dict.fromkeys(_texts(integers))), _texts(cases))


def _content(certificate: object) -> dict[str, Any]:
    """A certificate of version 1 leaves some fields empty."""
    if not isinstance(certificate, dict):
        raise Stuck("a certificate is a JSON object")
    require(certificate.get("version") in list(_ADDED), f"this release reads versions 1 to {max(_ADDED)} only")
    fields(certificate, **_FIELDS, **_ADDED[certificate["version"]])
    return {name: [] for name in _ADDED_IN_VERSION_2} | certificate


def _replay_all(claim: Claim, content: dict[str, Any]) -> None:
    """The definitions, then each lemma with the help of those before it, then the claim."""
    goal = claim.goal()
    for record in content["definitions"]:
        require(_declaration(record).name != "V", "only the claim can say what V is")
        declare(_declaration(record), goal.theory, goal.ring)
    for record in content["lemmas"]:
        name, statement, proof = fields(record, name=str, statement=dict, proof=dict)
        require(name not in goal.theory.lemmas, "two lemmas have one name")
        lemma = read_lemma(statement, goal)
        _replay(lemma.goal, proof, 0)
        goal.theory.lemmas[name] = lemma
    if isinstance(claim, ProcessClaim):
        require(len(content["rule"]) == 2, "the prediction rule takes two proofs")
        for each, proof in zip(claim.goals_of_the_rule(goal), content["rule"], strict=True):
            _replay(each, proof, 0)
    _replay(goal, content["proof"], 0, isinstance(claim, ProcessClaim))


def check(certificate: Any, *, seconds: SupportsFloat = DEFAULT_SECONDS) -> Verdict:
    """Replay a certificate, with none of the search. Nothing in it is executed.

    Parameters
    ----------
    certificate : dict
        A verdict's `certificate`, or what `json.load` gives for a stored one, of any version.
    seconds : number
        A check that takes longer is undecided.

    Returns
    -------
    Verdict
        Proved, with the claim that the certificate states and its `conditions`; otherwise undecided, with the `reason`.

    Examples
    --------
    >>> import exactbnp as eb
    >>> certificate = eb.prove("Sum(k, (k,0,n))", "n*(n+1)/2").certificate
    >>> eb.check(certificate).status, eb.check(certificate | {"rhs": "n^2"}).status
    ('proved', 'undecided')
    """
    return check_beside(None, certificate, seconds)


def check_beside(known: Claim | None, certificate: Any, seconds: SupportsFloat) -> Verdict:
    """`check`, reusing the arithmetic that `known` has remembered if it is the same claim."""
    claim = None
    with time_limit(seconds):
        try:
            content = _content(certificate)
            integers, hypotheses = _texts(content["integers"]), _texts(content["hypotheses"])
            sequences = tuple(map(_declaration, content["sequences"]))
            stated = (content["lhs"], content["rhs"], integers, hypotheses, sequences)
            claim = ProcessClaim(*stated, content["discount"]) if "discount" in content else Claim(*stated)
            worked = known if known is not None and known == claim else claim
            require(not worked.region.is_empty, "no point meets the hypotheses")
            _replay_all(worked, content)
            require(content["sha256"] == digest(certificate), "it was edited after it was written")
            return Verdict("proved", claim, certificate, worked.conditions)
        except (Stuck, InputError) as error:
            reason = str(error)
        except RecursionError:
            reason = "it is nested too deeply"
        except OutOfTime:
            reason = f"the check took more than {float(seconds):g} s"
    return Verdict("undecided", claim, reason=f"certificate rejected: {reason}")
