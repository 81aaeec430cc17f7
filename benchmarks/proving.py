"""Verdicts and times of `prove` beside sympy and Maxima: python -m benchmarks.proving [CLAIMS.json]

CLAIMS.json is a list of objects with "id", "lhs", "rhs", "integers" and "truth". Without it, the test
suite's claims are used. Our time covers parsing, the search and the check. The peers' times leave out
start-up and cover only the summation, since they give no proof. A peer's answer is its closed form for
the difference of the sides: "true" if that is zero at each test point where it has a value, else "false".
Maxima gets Gamma functions for rising factorials, and "positive" whenever it asks for a sign.
"""

import json
import multiprocessing
import re
import shutil
import statistics
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import sympy

from benchmarks.harness import heading, row, seconds, timed
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.sympy_output import to_sympy
from exactbnp.theorems.prove import prove

PEER_SECONDS = 10
ANSWERS = {"true": True, "proved": True, "false": False, "refuted": False}
OWN_CLAIMS = Path(__file__).parent.parent / "tests" / "proof" / "claims.json"

# Maxima's clock ticks every 10 ms, so a quick sum is repeated.
MAXIMA = """display2d:false$ fpprec:60$ load(simplify_sum)$ simplify_sum(sum(binomial(w,u),u,0,w))$
:lisp (defun retrieve (question flag) (if (search "integer" (format nil "~a" question)) '$no '$pos))
{declarations} e:{difference}$ start:elapsed_real_time()$ runs:0$
while runs=0 or elapsed_real_time()-start<0.3 do (result:errcatch(simplify_sum(e)), runs:runs+1)$
spent:(elapsed_real_time()-start)/runs$
if result#[] and freeof(nounify(sum),result) then (
  sizes:sublist(flatten(map(lambda([p],errcatch(bfloat(cabs(subst(p,result[1]))))),{points})),numberp),
  if sizes#[] then print("RESULT",is(lmax(sizes)<1b-12),spent))$
"""
MAXIMA_FORMS = {
    "rf": "(gamma({0}+{1})/gamma({0}))",
    "ff": "(gamma({0}+1)/gamma({0}-{1}+1))",
    "grf": "({2}^{1}*gamma({0}/{2}+{1})/gamma({0}/{2}))",
    "rgamma": "(1/gamma({0}))",
}


def trial_points(claim):
    parameters = sorted(ex.free_names(difference_of(claim)).difference(claim["integers"]))
    values = {name: Fraction(3 + 2 * i * i, 101 + 6 * i) for i, name in enumerate(parameters)}
    for size in (*range(9), 41):
        yield values | {name: Fraction(size + i) for i, name in enumerate(claim["integers"])}


def difference_of(claim):
    return ex.subtract(parse(claim["lhs"]), parse(claim["rhs"]))


def maxima_text(expr, integers):
    if isinstance(expr, ex.Number):
        return f"({expr.value})"
    if isinstance(expr, ex.Symbol):
        return f"v_{expr.name}"
    if isinstance(expr, ex.Sum):
        integers = [*integers, expr.index]
    parts = [maxima_text(child, integers) for child in ex.children(expr)]
    if isinstance(expr, ex.Sum):
        return f"sum({parts[0]},v_{expr.index},{parts[1]},{parts[2]})"
    if expr.head in ("rf", "ff") and not ex.free_names(expr.args[0]).difference(integers):
        base = parts[0] if expr.head == "rf" else f"{parts[0]}-{parts[1]}+1"
        return f"pochhammer({base},{parts[1]})"  # Gamma has poles at such a base
    if expr.head in "+*^":
        return f"({expr.head.join(parts)})"
    return MAXIMA_FORMS[expr.head].format(*parts) if expr.head in MAXIMA_FORMS else f"{expr.head}({','.join(parts)})"


def run_maxima(claim):
    difference = difference_of(claim)
    if any(isinstance(node, ex.Call) and node.head in ("S", "V") for node in ex.walk(difference)):
        return "no such numbers", None
    if not shutil.which("maxima"):
        return "not installed", None
    declarations = "".join(f"declare(v_{name},integer)$ assume(v_{name}>=0)$ " for name in claim["integers"])
    points = ",".join(f"[{','.join(f'v_{n}={x}' for n, x in p.items())}]" for p in trial_points(claim))
    text = maxima_text(difference, claim["integers"])
    script = MAXIMA.format(declarations=declarations, difference=text, points=f"[{points}]")
    command = ["maxima", "--very-quiet"]
    try:
        output = subprocess.run(
            command, input=script, capture_output=True, text=True, timeout=PEER_SECONDS, check=False
        ).stdout
    except subprocess.TimeoutExpired:
        return "no answer", None
    found = re.search(r"^RESULT (true|false) (\S+)", output, re.MULTILINE)
    return (found[1], float(found[2])) if found else ("no answer", None)


def _sympy_verdict(claim):
    symbols = {name: sympy.Symbol(name, integer=True, nonnegative=True) for name in claim["integers"]}
    difference = to_sympy(difference_of(claim), symbols)
    start = time.perf_counter()
    result = difference.doit()
    spent = time.perf_counter() - start
    if result.has(sympy.Sum):
        return "no answer", None
    sizes = []
    for point in trial_points(claim):
        size = abs(result.subs({symbols.get(n, sympy.Symbol(n)): sympy.Rational(x) for n, x in point.items()}).n(60))
        sizes += [size] if size.is_Number and size.is_finite else []
    return ("true" if max(sizes) < 1e-12 else "false", spent) if sizes else ("no answer", None)


def run_sympy(claim):
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(_sympy_verdict, (claim,)).get(PEER_SECONDS)
        except Exception:  # a timeout, or any of sympy's own errors
            return "no answer", None


def judged(answer, truth):
    return "WRONG" if answer in ANSWERS and ANSWERS[answer] != truth else answer


def main():
    claims = json.loads(Path(sys.argv[1] if len(sys.argv) > 1 else OWN_CLAIMS).read_text())
    results = {"exactbnp": [], "sympy": [], "Maxima": []}
    heading("claim", "truth", "exactbnp", "time", "sympy", "time", "Maxima", "time")
    claims = [claim for claim in claims if not claim.get("hypotheses")]
    for claim in claims:
        elapsed, verdict = timed(lambda c=claim: prove(c["lhs"], c["rhs"], c["integers"]), most=1)
        cells = []
        for name, (answer, spent) in zip(
            results, [(verdict.status, elapsed), run_sympy(claim), run_maxima(claim)], strict=True
        ):
            results[name].append((judged(answer, claim["truth"]), spent))
            cells += [results[name][-1][0], "" if spent is None else seconds(spent)]
        row(claim["id"], claim["truth"], *cells)

    heading("system", "right", "wrong", "no answer", "median when right", "slowest when right")
    for name, outcomes in results.items():
        times = [spent for answer, spent in outcomes if answer in ANSWERS]
        wrong = sum(answer == "WRONG" for answer, _ in outcomes)
        spread = (seconds(statistics.median(times)), seconds(max(times))) if times else ("", "")
        row(name, len(times), wrong, len(claims) - len(times) - wrong, *spread)

    heading("peer", "sums that it did", "its total", "our total", "ratio of totals", "median ratio", "least ratio")
    for name in ("sympy", "Maxima"):
        pairs = [
            (theirs, ours)
            for claim, (answer, theirs), (_, ours) in zip(claims, results[name], results["exactbnp"], strict=True)
            if answer == "true" and "Sum" in claim["lhs"]
        ]
        if pairs:
            (theirs, ours), ratios = map(sum, zip(*pairs, strict=True)), [a / b for a, b in pairs]
            figures = (theirs / ours, statistics.median(ratios), min(ratios))
            row(name, len(pairs), seconds(theirs), seconds(ours), *(f"{x:.2g}" for x in figures))


if __name__ == "__main__":
    main()
