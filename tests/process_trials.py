"""Random statements about the process, true and slipped, and the judgement of what comes back for each."""

import ast
import itertools
import json
import random
import re
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import proof_oracle as oracle
import sympy
from gmpy2 import mpq
from process_judge import Judge, tree
from proof_trials import agrees, written_out
from sympy.core.function import AppliedUndef

import exactbnp as eb
from exactbnp.families import all_families, declared_by
from exactbnp.proof.kernel.budget import OutOfTime, time_limit
from exactbnp.proof.prover import by_proof

# For each prior, true statements as [lhs, rhs, hypotheses...]. Those under "gibbs" hold under every family.
# True statements, model-written and model-labelled.
CLAIMS = json.loads((Path(__file__).parent / "proof" / "process_claims.json").read_text())
FAMILIES = {family.name: family for family in all_families()}
SAMPLES = [(), (1,), (2,), (1, 1), (2, 1), (3, 1, 1), (2, 2, 1, 1)]
STATISTICS = ["K", "L", "R", "M(1)", "M(2)", "M(k)", "Old(1)", "Old(k)", "New(1)", "New(2)", "New(k)"]
STATISTICS += ["D(0)", "D(1)", "D(k)", "OldMass(2)", "NewMass(k)", "PowerSum(2)", "PowerSum(q)"]
LAWS = [
    ("Cov({x},{y})", "E({x}*{y})-E({y})*E({x})"),
    ("E(({x}-E({x}))*{y})", "Cov({y},{x})"),
    ("E(x*{x}+c(1)*{y})", "x*E({x})+c(1)*E({y})"),
    ("E(binomial({x},2))", "(Var({x})+E({x})^2-E({x}))/2"),
    ("E({x}*M(1))", "E({x}*Old(1))+E(New(1)*{x})"),
    ("E({x}*2^K*(K+1))", "E(2^K*{x})+E(K*{x}*2^K)"),
    ("E(Sum(m*{x},(m,1,2)))", "3*E({x})"),
]
HYPOTHESES = ["m >= 1", "m != 2", "m = 2", "n = j", "j = 1", "n >= 2*j", "n != 2", "c(1) >= 1", "n = 0"]
# Each is zero, or one, on every case that the judge tries, but not on all that the hypotheses allow.
LATE_SLIPS = ["{}+binomial(m,7)", "{}+c(6)", "{}+binomial(j,5)", "({})*(m-9)/(m-9)", "{}+Pr(K = 6)", "{}+E(New(7))"]
# Names that the checker also makes up, or that its own functions have.
CLASHING_NAMES = ["size1", "i1", "s1", "t1", "k1", "r", "w0", "g0", "p0", "u", "n_", "j_"]
SWAPS = {
    "n": "j",
    "j": "n",
    "K": "L",
    "L": "K",
    "R": "K",
    "rf": "ff",
    "M": "New",
    "Old": "M",
    "New": "Old",
    "D": "OldMass",
}


class Case(NamedTuple):
    lhs: str
    rhs: str
    hypotheses: tuple
    prior: object
    has_late_slip: bool = False


class Setting(NamedTuple):
    """A prior as the judge takes it."""

    parameters: dict
    V: object


def setting_of(prior, family=None):
    """Where V is not a fraction, a mixture of Pitman-Yor priors stands in: a proof then uses only the recursion."""
    values = {name: mpq(getattr(prior, name)) for name in ("alpha", *(family.parameters if family else ()))}
    try:
        prior.V(2, 1)
    except eb.NotRationalError:
        return any_gibbs_prior(values)
    return Setting(values, cache(prior.V))


def any_gibbs_prior(values):
    mixed = oracle.meant_v({"strengths": [1, 7]}, values)
    return Setting(values, lambda n, j: mixed(mpq(n), mpq(j)))


@cache
def settings(prior):
    if prior == "gibbs":
        return [any_gibbs_prior({"alpha": mpq(2, 5)}), setting_of(eb.SymmetricDirichlet(-1, 3))]
    if isinstance(prior, str):
        family = FAMILIES[prior]
        return [setting_of(family.make(*values), family) for values in family.examples[:2] + family.examples[3:5]]
    return [setting_of(prior, declared_by(type(prior)))]


@cache
def judge_of(alpha, V, sizes):
    return Judge(alpha, V, sizes)


def small_cases(claim, prior):
    """(judge, point) for each that meets the hypotheses of a claim as the verdict prints it."""
    others = [name for name in claim.integers if name not in ("n", "j")]
    generic = {name: mpq(17 + 5 * i * i, 211 + 16 * i) for i, name in enumerate(claim.parameters)}
    for sizes, (values, V) in itertools.product(SAMPLES, settings(prior)):
        if not sizes or V(sum(sizes), len(sizes)):
            judge = judge_of(values["alpha"], V, sizes)
            for numbers in itertools.product(range(4 if len(sizes) < 3 else 3), repeat=len(others)):
                point = generic | values | dict(zip(others, numbers, strict=True))
                if all(judge.value(text, point) for text in claim.hypotheses):
                    yield judge, point | {"n": sum(sizes), "j": len(sizes)}


def meets_side_conditions(conditions, judge, point):
    for match in filter(None, (re.fullmatch(r"(.*) (!= 0|is finite)((?: for .*)?)", text) for text in conditions)):
        test = f"1/({match[1]})" if match[2] == "!= 0" else match[1]
        for index, lower, upper in re.findall(r" for (\w+) = (.*?)\.\.(.*?)(?= for |$)", match[3]):
            test = f"Sum(0*{test}, ({index}, {lower}, {upper}))"
        test = f"E(0*{test})" if re.search(r"\b[KL]\b", test) else test
        if "draws follow" not in test and judge.value(test, point) is None:
            return False
    return True


def flaw(claim, prior, conditions=None):
    """A small case in which it is false; or undefined, though the conditions hold or the parameters are ordinary."""
    for judge, point in small_cases(claim, prior):
        left, right = judge.value(claim.lhs, point), judge.value(claim.rhs, point)
        if left is None or right is None:
            is_ordinary = all(x.denominator > 4 for x in point.values() if isinstance(x, mpq))
            if is_ordinary if conditions is None else meets_side_conditions(conditions, judge, point):
                return judge.sizes, point
        elif left != right:
            return judge.sizes, point
    return None


def prior_in(node):
    """The prior that a counterexample prints."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
            make = FAMILIES[name.replace("_", "-")].make if name.islower() else getattr(eb, name)
            return make(*map(prior_in, args), **{each.arg: prior_in(each.value) for each in keywords})
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            return list(map(prior_in, parts))
    return oracle.compiled(node)({})


def is_genuine(verdict, asked):
    """Whether the printed prior is of the kind asked for, and gives the printed sample the printed values."""
    text, _, sample = verdict.reason.removeprefix("the prior is ").partition(", and the")
    if finite := re.fullmatch(r"MixtureOfFiniteMixtures\(g=(.*), components=([a-z-]+)\((.*)\)\)", text):
        text = f"mfm_{finite[2].replace('-', '_')}({finite[1]}, {finite[3]})"
    prior, sizes = prior_in(ast.parse(text, mode="eval").body), tuple(map(int, re.findall(r"\d+", sample)))
    claim, point, family = verdict.claim, verdict.counterexample, FAMILIES.get(asked)
    if asked != "gibbs" and (declared_by(type(prior)) is not family if family else prior != asked):
        return False
    stated = setting_of(prior, family).parameters | {"n": sum(sizes), "j": len(sizes)}
    stated |= {f"c({i})": sizes.count(i) for i in sizes}
    if any(point.get(name, x) != x for name, x in stated.items()) or (sizes and not prior.V(sum(sizes), len(sizes))):
        return False
    judge = Judge(prior.alpha, prior.V, sizes)
    left, right = judge.value(claim.lhs, point), judge.value(claim.rhs, point)
    if left is None or right is None or not all(judge.value(text, point) for text in claim.hypotheses):
        return False
    pairs = (left, verdict.lhs_value), (right, verdict.rhs_value)
    return left != right and all(x == y if isinstance(y, mpq) else abs(float(x) - float(y)) < 1e-9 for x, y in pairs)


def as_received(formula, judge, point):
    """sympy's own value, with numbers for the symbols, and then for V and c."""
    result = written_out(formula.subs({s: eb.to_sympy(mpq(point[s.name])) for s in formula.free_symbols}))
    calls = result.atoms(AppliedUndef, eb.GibbsV)
    return result.xreplace({call: eb.to_sympy(judge.value(str(call).replace("Gibbs", ""), {})) for call in calls})


def wrong_value(derived, claim, prior, tries=6):
    """A small case in which the sympy formula is not the value of the statement."""
    cases = [case for case in small_cases(claim, prior) if meets_side_conditions(derived.conditions, *case)]
    for judge, point in random.Random(0).sample(cases, min(tries, len(cases))):
        if not agrees(as_received(derived.closed_form, judge, point), judge.value(claim.lhs, point)):
            return judge.sizes, point
    return None


def slipped(text, draw):
    """With one number, name, sign or comparison changed."""
    root = ast.parse(ast.unparse(tree(text)), mode="eval")
    indices = [limits.elts[0] for limits in ast.walk(root) if isinstance(limits, ast.Tuple)]
    nodes = [node for node in ast.walk(root) if node not in indices and isinstance(node, ast.expr)]
    heads = [node.func for node in nodes if isinstance(node, ast.Call)]
    match node := draw.choice(nodes):
        case ast.Constant():
            node.value += draw.choice([1, 1, -1])
        case ast.Name(id=name) if name in SWAPS and (node in heads or draw.random() < 0.5):
            node.id = SWAPS[name]
        case ast.Name(id=name) if node not in heads:
            node.id = f"({name}{draw.choice('+-')}1)"
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            node.op = ast.Sub() if isinstance(node.op, ast.Add) else ast.Add()
        case ast.Compare():
            node.ops[0] = draw.choice([ast.Lt, ast.LtE, ast.GtE, ast.NotEq])()
        case _:
            return slipped(text, draw) if len(nodes) > 1 and draw.random() < 0.9 else f"{text}+c(2)"
    return ast.unparse(root).replace("**", "^")


def some_prior(draw):
    """Every Gibbs prior, a family, or one prior."""
    family = draw.choice(list(FAMILIES.values()))
    mixture = eb.Mixture([("1/3", eb.PitmanYor("1/2", 1)), ("2/3", eb.PitmanYor("1/2", 4))])
    kinds = ["gibbs", "pitman-yor", family.name, family.make(*draw.choice(family.examples)), mixture]
    return draw.choices(kinds, [5, 5, 6, 3, 1])[0]


def true_case(draw):
    if draw.random() < 0.25:
        x, y = draw.choice(STATISTICS), draw.choice(STATISTICS)
        (lhs, rhs), hypotheses, prior = (side.format(x=x, y=y) for side in draw.choice(LAWS)), [], some_prior(draw)
    else:
        kind, (lhs, rhs, *hypotheses) = draw.choice([(kind, each) for kind in CLAIMS for each in CLAIMS[kind]])
        prior = some_prior(draw) if kind == "gibbs" else kind
    if not hypotheses and draw.random() < 0.3:
        hypotheses = [draw.choice(HYPOTHESES[:-1])]
    texts = [lhs, rhs, *hypotheses]
    if draw.random() < 0.3:
        texts = map(partial(re.sub, rf"\b{draw.choice('kkilsxq')}\b", draw.choice(CLASHING_NAMES)), texts)
    lhs, rhs, *hypotheses = texts
    return Case(lhs, rhs, tuple(hypotheses), prior)


def with_slip(case, draw):
    if not case.hypotheses and draw.random() < 0.25 and "c(i)" not in case.lhs:
        return case._replace(rhs=draw.choice(LATE_SLIPS).format(case.rhs), has_late_slip=True)
    side = draw.choice(["lhs", "rhs", "rhs"])
    return case._replace(**{side: slipped(getattr(case, side), draw)})


def prove_trial(case, seconds):
    """(what the enumeration finds, the verdict, the fault if there is one)."""
    try:
        verdict = eb.prove(case.lhs, case.rhs, hypotheses=case.hypotheses, prior=case.prior, seconds=seconds)
    except eb.InputError:
        return "", "refused", None
    if verdict.status == "proved":
        is_stored = eb.check(json.loads(json.dumps(verdict.certificate)), seconds=60)
        fault = case.has_late_slip or flaw(verdict.claim, case.prior, verdict.conditions) or not is_stored
        return "false or undefined" if fault else "no flaw found", "proved", fault
    if verdict.status == "refuted" and sum(verdict.counterexample[name] for name in verdict.claim.integers) > 24:
        return "too large to enumerate", "refuted", None
    fault = verdict.status == "refuted" and not is_genuine(verdict, case.prior) and verdict
    if not (verdict.status == "refuted" or case.has_late_slip or (verdict.claim and flaw(verdict.claim, case.prior))):
        return "no flaw found", verdict.status, None
    # `prove` tries points first, which would hide a fault in the checker; so try for a proof alone too.
    with suppress(OutOfTime), time_limit(seconds / 5):
        fault = fault or (verdict.claim and by_proof(verdict.claim, seconds) and "the search alone proved it")
    return "false or undefined", verdict.status, fault


def derive_trial(case, seconds):
    try:
        derived = eb.derive(case.lhs, hypotheses=case.hypotheses, prior=case.prior, seconds=seconds)
    except eb.InputError:
        return "", "refused", None
    if derived.closed_form is None:
        return "to derive", derived.status, None
    stored = eb.check(json.loads(json.dumps(derived.certificate)), seconds=60)
    if not stored or not isinstance(derived.closed_form, sympy.Expr):
        return "to derive", derived.status, stored
    fault = flaw(stored.claim, case.prior, derived.conditions) or wrong_value(derived, stored.claim, case.prior)
    return "to derive", derived.status, fault


def trial(seed, seconds=5.0):
    """The case of this seed, and then what `prove_trial` or `derive_trial` gives."""
    draw = random.Random(seed)
    if draw.random() < 0.15:
        x, y = draw.choice(STATISTICS), draw.choice(STATISTICS)
        chance = f"Pr({draw.choice('KL')} {draw.choice(['=', '<=', '>'])} {draw.choice('l01m')})"
        lhs = draw.choice([f"E({x})", f"E({x})", f"E({x}-2*{y})", f"Var({x})", f"Cov({x},{y})", chance])
        case = Case(lhs, "", tuple(draw.sample(HYPOTHESES, draw.random() < 0.3)), some_prior(draw))
        return case, *derive_trial(case, seconds)
    case = true_case(draw)
    case = with_slip(case, draw) if draw.random() < 0.5 else case
    return case, *prove_trial(case, seconds)
