"""The trials of the soundness campaign for `audit` and `repair`. Each returns an outcome, and what is wrong with it."""

import ast
import itertools
import json
import pickle
import random
import re
import time
from contextlib import suppress

import audit_oracle as oracle
import proof_generator
import proof_oracle
import proof_trials
import sympy
from gmpy2 import mpq
from sympy.core.function import AppliedUndef

import exactbnp as eb

SECONDS = 6
# The CPU seconds of each call so far.
TIMES = []
COUNTS = [{}, {}, {"integer": True}, {"integer": True, "nonnegative": True}]
FAMILIES = {"pitman-yor": eb.PitmanYor, "dirichlet": eb.Dirichlet, "gnedin": eb.Gnedin}
FAMILIES |= {"symmetric-dirichlet": eb.SymmetricDirichlet}

STATEMENTS = {"law": "Pr(K = l)", "mean": "E(K)", "variance": "Var(K)", "coverage": "E(1 - D(0))", "L": "E(L)"}
STATEMENTS |= {"discovery": "E(D(k))", "discovery-new": "E(NewMass(k))", "discovery-old": "E(OldMass(k))", "R": "E(R)"}
STATEMENTS |= {"New(k)": "E(New(k))", "Pr(L = l)": "Pr(L = l)", "species-law": "Pr(K = l)", "expected-species": "E(K)"}


def in_sympy(node, symbols):
    """As a user would write it, with their own functions c and V."""
    match node:
        case ast.Call(func=ast.Name(id="c" | "V" as name), args=args):
            return sympy.Function(name)(*(in_sympy(arg, symbols) for arg in args))
        case ast.Call(func=ast.Name(id=name), args=args):
            return proof_trials.SYMPY[name](*(in_sympy(arg, symbols) for arg in args))
        case ast.BinOp(left=left, op=op, right=right):
            return proof_trials.OPERATORS[type(op)](in_sympy(left, symbols), in_sympy(right, symbols))
        case ast.UnaryOp(operand=operand):
            return -in_sympy(operand, symbols)
        case ast.Tuple(elts=parts):
            return tuple(in_sympy(part, symbols) for part in parts)
    return proof_trials.in_sympy(node, symbols)


def sympy_value(expr, place):
    """What the user gets by putting numbers in, or None if that is no number."""
    with suppress(TypeError, ValueError, ZeroDivisionError, oracle.NoValue):
        value = proof_trials.at(expr, place.names).replace(
            lambda node: node.is_Function and type(node).__name__ in ("c", "V", "GibbsV"),
            lambda node: eb.to_sympy(place.table(type(node).__name__[-1], *(mpq(str(x)) for x in node.args))),
        )
        return mpq(int(value.p), int(value.q)) if value.is_Rational else None
    return None


def meets(place, conditions):
    return all(place.value(text) for text in conditions if not any(words in text for words in (" is ", " for ")))


def shown_wrongly(result):
    pickle.loads(pickle.dumps((result.repairs, result.notes)))
    shown = repr(result) + result._repr_html_() + json.dumps(result.as_dict())
    certificates = [*result.certificates, *(each for repair in result.repairs for each in repair.certificates)]
    certificates += result.discrepancy_certificates
    if (result.discrepancy is None) == bool(result.discrepancy_certificates):
        return "a discrepancy and its certificates do not come together"
    if not all(eb.check(json.loads(json.dumps(each))) for each in certificates):
        return "a certificate is rejected"
    return next((f"it prints {word}" for word in ("zoo", " nan", "differs") if word in shown), "")


def took(start):
    TIMES.append(time.process_time() - start)
    return TIMES[-1]


def outcome_of(result):
    return "refuted and repaired" if result.repairs else result.status


def some(places, conditions, count):
    return list(itertools.islice((place for place in places if meets(place, conditions)), count))


def audit_fault(case, result):
    """Only the restrictions that the result states are taken into account."""
    stated = [text for text in result.conditions if "!= 0" not in text]
    if not set(case.hypotheses) <= set(stated):
        return "a hypothesis is not stated"
    for proofs in filter(None, [result.certificates, *(repair.certificates for repair in result.repairs)]):
        claims = [each["lhs"] for each in proofs]
        if case.quantity in STATEMENTS and claims != [STATEMENTS[case.quantity]] * len(case.listed or [None]):
            return f"the certificates are about {claims}"
    places = some(case.places(), stated, 400)
    if result:
        slip = case.formula.replace(oracle.TRUTHS[case.quantity][0], "0")
        suspects = sorted(places, key=lambda place: place.value(slip) in (0, None) if len(slip) < 70 else 0)
        for place in suspects[:: 1 if len(slip) < 70 else 4][:100]:
            if (value := place.value(case.formula)) is not None and value != case.truth(place):
                return f"it passed, but is false at {place}"
    if (failure := result.failure) is None:
        return ""
    failed = oracle.Place(failure.prior, dict(failure.sample.frequencies) if failure.sample else {}, failure.point)
    is_member = (
        failure.prior in case.listed if case.listed else isinstance(failure.prior, FAMILIES.get(case.family, object))
    )
    if not is_member or not meets(failed, stated):
        return "the failure is outside the claim"
    # sympy may have cancelled a pole before the audit saw it.
    value = failure.value if case.in_sympy and failed.value(case.formula) is None else failed.value(case.formula)
    if (
        not isinstance(failure.value, eb.Enclosure)
        and not failure.value == value != case.truth(failed) == failure.true_value
    ):
        return "the failure is not genuine"
    places = [failed, *places[:6], *places[-4:]]
    for repair in result.repairs:
        for place in some(places, repair.hypotheses, 8):
            if place.value(repair.lhs) not in (None, case.truth(place)):
                return f"the repair {repair.lhs} is false at {place}"
    for place in places if result.discrepancy is not None else ():
        value = place.value(case.formula) if max(place.point.values()) < 60 else None
        if value is not None and sympy_value(result.discrepancy, place) not in (None, case.truth(place) - value):
            return f"the discrepancy is wrong at {place}"
    return ""


def audit_trial(seed):
    case = oracle.Generator(seed).case()
    formula, prior = case.formula, case.listed or (None if case.family == "stirling" else case.family)
    if case.in_sympy:
        draw = random.Random(seed)
        try:
            formula = in_sympy(
                oracle.tree(formula), {name: sympy.Symbol(name, **draw.choice(COUNTS)) for name in "njmkl"}
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            return case, "not in sympy", ""
    start = time.process_time()
    try:
        # With m among the hypotheses, a statement is about the posterior even if sympy has cancelled every m and j.
        hypotheses = [*case.hypotheses, *(["m >= 0"] if "m" in oracle.TRUTHS[case.quantity][1] else [])]
        result = eb.audit(formula, case.quantity, hypotheses, prior=prior, seconds=SECONDS)
    except eb.InputError as error:
        has_cases = some(case.places(), [*case.hypotheses, *SUPPORT.get(case.quantity, ())], 1)
        return case, "refused", str(error) if has_cases and not case.in_sympy else ""
    if took(start) > SECONDS + 1:
        return case, result.status, "it overran its time"
    return case, outcome_of(result), shown_wrongly(result) or audit_fault(case, result)


SUPPORT = {"law": ["l <= m"], "discovery-new": ["k <= m"], "V": ["1 <= j <= n"], "species-law": ["1 <= j <= n"]}
SUPPORT |= {"stirling": ["k <= n"], "C": ["k <= n"], "discovery-old": ["k >= 1"], "New(k)": ["k >= 1"]}
SUPPORT |= {"Pr(L = l)": ["l <= m"]}


def statement_fault(case, result):
    """Of `repair`, where the left side is the case's quantity."""
    places = some(case.places(), case.hypotheses, 400)
    places = [place for place in (*places[:12], *places[-8:]) if max(place.point.values()) < 60]
    for place in places:
        value, truth = place.value(case.formula), case.truth(place)
        if result and value not in (None, truth):
            return f"it is proved, but false at {place}"
        gap = None if None in (value, result.discrepancy) else sympy_value(result.discrepancy, place)
        if gap is not None and gap != value - truth:
            return f"the discrepancy is wrong at {place}"
        for repair in (each for each in result.repairs if each.lhs == STATEMENTS[case.quantity]):
            if meets(place, repair.hypotheses) and place.value(repair.rhs) not in (None, truth):
                return f"the repair {repair.rhs} is false at {place}"
    return ""


def statement_trial(seed):
    generator = oracle.Generator(seed)
    case = next(each for each in iter(generator.case, None) if "m" in oracle.TRUTHS[each.quantity][1])
    case = case._replace(
        hypotheses=(*case.hypotheses, *SUPPORT.get(case.quantity, ())), listed=case.listed and case.listed[:1]
    )
    start, prior = time.process_time(), case.listed[0] if case.listed else case.family
    try:
        result = eb.repair(STATEMENTS[case.quantity], case.formula, None, case.hypotheses, prior=prior, seconds=SECONDS)
    except eb.InputError:
        return case, "refused", ""
    if took(start) > SECONDS + 1:
        return case, result.status, "it overran its time"
    return case, outcome_of(result), shown_wrongly(result) or statement_fault(case, result)


def repair_fault(claim, result, is_text):
    if result.status == "proved" and is_text and proof_oracle.flaw(claim):
        return "it is proved, but false"
    is_exact = all(isinstance(value, mpq) for value in (result.verdict.lhs_value, result.verdict.rhs_value))
    if is_text and is_exact and not proof_oracle.is_genuine(claim, result.verdict):
        return "the counterexample is not genuine"
    for repair in result.repairs:
        hypotheses = [text if " == " in text else text.replace(" = ", " == ") for text in repair.hypotheses]
        repaired = claim | {"lhs": repair.lhs, "rhs": repair.rhs, "hypotheses": hypotheses}
        if is_text and (point := proof_oracle.flaw(repaired)):
            return f"the repair {repair.description} is false at {point}"
        given, repaired = (f"{each['lhs']} {each['rhs']}" for each in (claim, repaired))
        if len(re.findall(r"(?<![0-9])0\^", repaired)) > len(re.findall(r"0\)*\^", given)):
            return f"the repair {repair.description} is vacuous"
    for point in (
        itertools.islice(proof_oracle.generic_points(claim, small=True), 12) if result.discrepancy is not None else ()
    ):
        left, right = (proof_oracle.value(claim[side], point, claim) for side in ("lhs", "rhs"))
        if left is not None and right is not None:
            gap = proof_trials.at(result.discrepancy, {"alpha": mpq(1, 3), "theta": 1} | point)
            # V and a user's sequence stay as they are in sympy.
            if not gap.atoms(AppliedUndef, eb.GibbsV) and not proof_trials.agrees(gap, right - left):
                return f"the discrepancy is {gap} at {point}"
    return ""


def repair_trial(seed):
    generator, draw = proof_generator.Generator(seed, plain=seed % 3 == 0), random.Random(seed)
    claim = generator.claim()
    if draw.random() < 0.7:
        claim |= dict(zip(("lhs", "rhs"), generator.slipped(claim["lhs"], claim["rhs"]), strict=True))
        claim["integers"] = sorted({*claim["integers"], "m"})
    sides, is_text = [claim["lhs"], claim["rhs"]], draw.random() < 0.7 or seed % 3 != 0
    if not is_text:
        symbols = {name: sympy.Symbol(name, **draw.choice(COUNTS)) for name in claim["integers"]}
        try:
            sides = [proof_trials.in_sympy(proof_oracle.tree(side), symbols) for side in sides]
        except (KeyError, TypeError, ValueError, ZeroDivisionError, RecursionError):
            return claim, "not in sympy", ""
    start = time.process_time()
    try:
        result = eb.repair(*sides, **proof_trials.arguments(claim), seconds=SECONDS / 2)
    except eb.InputError:
        return claim, "refused", ""
    if took(start) > SECONDS / 2 + 1:
        return claim, result.status, "it overran its time"
    return claim, outcome_of(result), shown_wrongly(result) or repair_fault(claim, result, is_text)


TRIALS = {"audit": audit_trial, "repair": repair_trial, "statement": statement_trial}
