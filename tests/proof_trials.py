"""The trials of the soundness campaign. Each judges what a user receives, by the oracle or by sympy's own values."""

import ast
import itertools
import json
import operator
import random
import re
from collections import Counter
from contextlib import suppress

import proof_oracle as oracle
import sympy
from gmpy2 import mpq
from sympy.core.function import AppliedUndef

import exactbnp as eb
from exactbnp.proof.kernel.budget import OutOfTime, time_limit
from exactbnp.proof.kernel.checker import digest
from exactbnp.proof.kernel.sequences import BUILT_IN
from exactbnp.proof.prover import by_proof

# For each rule and each built-in sequence, the number of certificates so far that use it.
USED = Counter()


def arguments(claim):
    names = ("integers", "hypotheses", "prior", "sequences")
    return {name: claim[name] for name in names if name in claim}


def proof_is_wrong(claim, verdict):
    """Whether a lemma is false, or the side conditions let a pole through."""
    text = json.dumps(verdict.certificate)
    USED.update({*re.findall(r'"rule": "(\w+)"', text), *set(re.findall(r"(\w+)\(", text)).intersection(BUILT_IN)})
    return bool(oracle.false_lemma(verdict.certificate) or oracle.missed_pole(claim, verdict.conditions))


def prove_trial(claim, seconds=2.0):
    """(what the oracle finds, the verdict, whether anything was wrong)."""
    try:
        verdict = eb.prove(claim["lhs"], claim["rhs"], **arguments(claim), seconds=seconds)
    except eb.InputError:
        return "", "refused", False
    if verdict.status == "refuted":
        flawed, wrong = True, not oracle.is_genuine(claim, verdict)
    else:
        flawed = oracle.flaw(claim) is not None
        wrong = verdict.status == "proved" and (flawed or proof_is_wrong(claim, verdict))
    # `prove` tries points first, which would hide a fault in the checker; so try for a proof alone too.
    if flawed and verdict.claim is not None:
        with suppress(OutOfTime), time_limit(seconds / 10):
            wrong |= by_proof(verdict.claim, seconds).status == "proved"
    return "false or undefined" if flawed else "no flaw found", verdict.status, wrong


def written_out(expr):
    """`doit`, which can leave a nested sum as it is, and tries hard at inner sums that need no trying."""
    if isinstance(expr, sympy.Sum | sympy.Product):
        *inner, (index, lower, upper) = expr.limits
        body = expr.func(expr.function, *inner) if inner else expr.function
        terms = [
            written_out(body.xreplace({index: sympy.Integer(i)}))
            for i in range(min(lower, upper + 1), max(lower, upper + 1))
        ]
        if isinstance(expr, sympy.Sum):
            return sympy.Add(*terms) * (1 if lower <= upper + 1 else -1)
        return sympy.Mul(*terms) ** (1 if lower <= upper + 1 else -1)
    return expr.func(*map(written_out, expr.args)).doit(deep=False) if expr.args else expr


def at(expr, point, claim=None):
    """sympy's value of the expression, as its user would get it, with the oracle's values for V and their sequences."""
    values = {symbol: eb.to_sympy(mpq(point[symbol.name])) for symbol in expr.free_symbols}
    result = written_out(expr.subs(values))
    for call in result.atoms(AppliedUndef, eb.GibbsV) if claim else ():
        text = f"{'V' if isinstance(call, eb.GibbsV) else call.name}({', '.join(map(str, call.args))})"
        known = oracle.value(text, point, claim)
        result = result.xreplace({call: sympy.nan if known is None else eb.to_sympy(known)})
    return result


def agrees(value, expected):
    expected = eb.to_sympy(expected)
    if value.is_Rational or not value.is_finite:
        return value == expected
    return abs((value - expected).evalf(40)) <= 1e-25 * (1 + abs(expected))


def meets(conditions, point):
    return all(
        oracle.value(text, point) for text in conditions if " >= " in text and not re.search("integer| if ", text)
    )


def derivation_is_wrong(claim, result):
    """Whether the closed form or the recurrence fails at a small point, or has no value where the sum has one."""
    for point in itertools.islice(oracle.generic_points(claim | {"rhs": "0"}, small=True), 14):
        expected = oracle.value(claim["lhs"], point, claim)
        if result.closed_form is not None:
            # Outside its conditions a closed form is the sum itself, which may be undefined there.
            if expected is None and meets(result.conditions, point):
                return True
            if expected is not None and not agrees(at(result.closed_form, point, claim), expected):
                return True
        if result.recurrence is not None and meets(result.recurrence_conditions, point):
            gap = result.recurrence.lhs - result.recurrence.rhs
            whole = "T_" if "T(" in claim.get("sequences", "") else "T"
            terms = [term for term in gap.atoms(AppliedUndef) if term.name == whole]
            moved = [{symbol.name: int(at(term.args[0], point)) for symbol in term.free_symbols} for term in terms]
            known = [oracle.value(claim["lhs"], oracle.with_equations(claim, point | shift), claim) for shift in moved]
            if None in known or not agrees(
                at(gap.xreplace(dict(zip(terms, eb.to_sympy(known), strict=True))), point, claim), 0
            ):
                return True
    return False


def derive_trial(claim, seconds=2.0):
    try:
        result = eb.derive(claim["lhs"], **arguments(claim), seconds=seconds)
    except eb.InputError:
        return "", "refused", False
    shown = f"{result} {result.steps} {result.steps.latex()}"
    wrong = result.status != "undecided" and (derivation_is_wrong(claim, result) or not eb.check(result.certificate))
    return "", result.status, wrong or "zoo" in shown or " nan" in shown


SYMPY = {
    "rf": sympy.rf,
    "ff": sympy.ff,
    "grf": eb.GeneralizedRising,
    "binomial": sympy.binomial,
    "factorial": sympy.factorial,
    "rgamma": lambda x: 1 / sympy.gamma(x),
    "floor": sympy.floor,
    "S": lambda n, k, alpha, r=0: eb.StirlingS(n, k, alpha, r),
    "Sum": sympy.Sum,
    "Product": sympy.Product,
    "stirling2": eb.Stirling2,
    "eulerian": eb.Eulerian,
    "hsu_shiue": lambda n, k, a, b, r=0: eb.HsuShiue(n, k, a, b, r),
    **{name: getattr(sympy, name) for name in ("fibonacci", "lucas", "harmonic", "catalan", "subfactorial")},
    **{name: getattr(sympy, name) for name in ("bell", "bernoulli", "digamma", "trigamma")},
}
OPERATORS = oracle.OPERATORS | {ast.Pow: operator.pow}
COUNTS = [{}, {"integer": True}, {"integer": True, "nonnegative": True}, {"integer": True, "positive": True}]
OTHERS = [{"positive": True}, {"real": True}, {"integer": False}, {"negative": True}, {"nonzero": True}]


def in_sympy(node, symbols):
    match node:
        case ast.Constant(value=constant):
            return sympy.Integer(constant)
        case ast.Name(id=name):
            return symbols.get(name) or sympy.Symbol(name)
        case ast.UnaryOp(operand=operand):
            return -in_sympy(operand, symbols)
        case ast.BinOp(left=left, op=op, right=right):
            return OPERATORS[type(op)](in_sympy(left, symbols), in_sympy(right, symbols))
        case ast.Tuple(elts=parts):
            return tuple(in_sympy(part, symbols) for part in parts)
    return SYMPY[node.func.id](*(in_sympy(arg, symbols) for arg in node.args))


def sympy_trial(claim, seconds=2.0):
    """The claim in symbols with random assumptions and awkward names, judged by putting numbers into the objects."""
    draw, symbols = random.Random(claim["lhs"]), {}
    for i, name in enumerate(
        sorted(oracle.names_in(claim["lhs"], claim["rhs"]) - oracle.indices_in(claim["lhs"], claim["rhs"]))
    ):
        usual = COUNTS if name in claim["integers"] else [{}] * 4
        label = (
            name if name in claim["integers"] else draw.choice([name, "x" + "'" * (i + 1), f"x^{{{'*' * (i + 1)}}}"])
        )
        symbols[name] = sympy.Symbol(label, **draw.choice(usual * 3 + OTHERS))
    try:
        sides = [in_sympy(oracle.tree(claim[side]), symbols) for side in ("lhs", "rhs")]
    except (KeyError, ValueError, ZeroDivisionError, RecursionError):
        return "", "not in sympy", False
    try:
        verdict = eb.prove(*sides, seconds=seconds)
    except eb.InputError:
        return "", "refused", False
    free = sorted(sides[0].free_symbols | sides[1].free_symbols, key=str)

    def differ(values):
        with suppress(TypeError, ValueError, ZeroDivisionError, RecursionError):
            numbers = {symbol: eb.to_sympy(mpq(value)) for symbol, value in zip(free, values, strict=True)}
            left, right = (written_out(side.xreplace(numbers)) for side in sides)
            return bool(left.is_Rational and right.is_Rational and left != right)
        return False

    def allowed(symbol, value):
        return bool(sympy.check_assumptions(eb.to_sympy(mpq(value)), symbol))

    if verdict.status == "refuted" and isinstance(verdict.lhs_value, mpq) and isinstance(verdict.rhs_value, mpq):
        # The odd names come back respelled, so some order of the values must do.
        orders = itertools.permutations(verdict.counterexample.values(), len(free))
        return "", "refuted", not any(all(map(allowed, free, values)) and differ(values) for values in orders)
    wrong = False
    for _ in range(12 if verdict else 0):
        counts = verdict.claim.integers
        choices = [range(5) if s.name in counts else ("2/7", "-5/11", "13/3", "3/17", 4) for s in free]
        values = [draw.choice([v for v in options if allowed(s, v)]) for s, options in zip(free, choices, strict=True)]
        wrong |= differ(values)
    return "", verdict.status, wrong


def sealed(certificate):
    """With the digest renewed, so that only the replay stands in the way."""
    return certificate | {"sha256": digest(certificate)}


def mutants(value):
    """Copies with one change, at every depth."""
    yield from (None, "x", [], {})
    if isinstance(value, dict):
        yield value | {"extra": 1}
        for key, inner in value.items():
            yield {name: other for name, other in value.items() if name != key}
            yield from (value | {key: mutant} for mutant in mutants(inner))
    elif isinstance(value, list):
        yield from (value[::-1], value + value[:1], [*value, "m >= 1"])
        for i, inner in enumerate(value):
            yield value[:i] + value[i + 1 :]
            yield from ([*value[:i], mutant, *value[i + 1 :]] for mutant in mutants(inner))
    elif isinstance(value, str):
        yield from (f"{value} + 1", f"-({value})", f"({value})*(m - 3)/(m - 3)", f"{value} + binomial(m, 41)", "0")
        for spot in list(re.finditer(r"\b[0-9jmnklMN]\b", value))[:8]:
            yield f"{value[: spot.start()]}({spot[0]} + 1){value[spot.end() :]}"
    else:
        yield from (value + 1, value - 1, -value, float(value), bool(value))


def is_falsely_accepted(certificate):
    """None if the checker rejects it. Otherwise whether its claim or one of its lemmas is false."""
    if not isinstance(certificate, dict) or not eb.check(sealed(certificate), seconds=2):
        return None
    claim = certificate | {"sequences": "", "declarations": certificate.get("sequences", ())}
    return bool(oracle.flaw(claim, small=True) or oracle.false_lemma(certificate))


def certificate_trial(claim, seconds=2.0):
    """Changes to a true certificate, which reach the checker's rules with steps that the search would not take."""
    try:
        verdict = eb.prove(claim["lhs"], claim["rhs"], **arguments(claim), seconds=seconds)
    except eb.InputError:
        return "", "refused", False
    changed = list(mutants(verdict.certificate)) if verdict else []
    chosen = random.Random(claim["lhs"]).sample(changed, min(len(changed), 40))
    return "", verdict.status, any(map(is_falsely_accepted, chosen))


TRIALS = {"prove": prove_trial, "derive": derive_trial, "sympy": sympy_trial, "certificate": certificate_trial}
