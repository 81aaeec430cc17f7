"""What the checker takes E, Var, Cov and Pr to mean is what an enumeration of labelled paths gives."""

import pytest
from gmpy2 import mpq
from process_judge import Judge
from process_trials import any_gibbs_prior

from exactbnp.proof.refutation.evaluation import Evaluator
from exactbnp.proof.statement import state

COUNTS = ["K", "L", "R", "M(k)", "Old(k)", "New(k)", "M(1)"]
MASSES = ["D(0)", "D(k)", "OldMass(k)", "NewMass(k)", "PowerSum(k)"]
PAIRS = [f"E({x}*{y})" for i, x in enumerate(COUNTS + MASSES) for y in (COUNTS + MASSES)[i:]]
OTHERS = [
    *(f"E({x})" for x in COUNTS + MASSES),
    *("Var(K - 2*M(2))", "Cov(R, D(1) + L)", "E(K*L*R)", "E(M(1)^3)", "E(K*L*PowerSum(2))", "E(NewMass(0)^3)"),
    *("E(binomial(Old(1), 2) + rf(R, 2) - ff(L, 3))", "E(R^2*OldMass(2))", "E((M(1) - E(M(1)))^2)"),
    *("E(Sum(i*M(i), (i, 0, k))^2)", "E(Sum(M(i), (i, 1, t), (t, 0, k)))", "E(Sum(m*D(m), (m, -1, 2))*(k + K))"),
    *("E(3^K*2^L)", "E(1/(K + 1))", "E(K^7)", "E(Sum(i, (i, 1, L)))", "E(c(K))", "E(c(1)*R)"),
    *("E(M(k)*binomial(0, K - 1))", "E(R*K/(K + 1))", "E(2^K*(Old(1) + L + 1))", "E(2^K*Sum(New(i), (i, 2, k)))"),
    *(f"Pr(K {sign} k)" for sign in ("=", "!=", "<", "<=", ">", ">=")),
    *("Pr(K = 1, L = k)", "Pr(0 < 2*K <= L)", "Sum(E(K)*Pr(L = 1), (m, 1, m + 1))"),
]
CASES = [((2, 1, 1), 2, 2), ((1,), 2, 1), ((3,), 0, 3), ((), 3, 2)]


@pytest.mark.parametrize("text", PAIRS + OTHERS)
def test_the_written_out_meaning_is_the_enumeration(text):
    alpha = mpq(2, 5)
    V = any_gibbs_prior({"alpha": alpha}).V
    after, before = (state(text, "0", hypotheses=each, prior="gibbs").claim for each in ((), "n = 0"))
    for sizes, m, k in CASES:
        claim = after if sizes else before
        point = {"n": sum(sizes), "j": len(sizes), "m": m, "k": k, "alpha": alpha}
        written_out = claim.difference
        given = {"c": lambda i, sizes=sizes: mpq(sizes.count(i)), "gibbs": lambda n, j, alpha: V(n, j)}
        value = Evaluator(claim.theory, given).value(written_out, {name: mpq(x) for name, x in point.items()})
        assert value == Judge(alpha, V, sizes).value(text, point), (sizes, m, k)


def test_the_enumeration_gives_the_values_worked_out_by_hand():
    """Under PitmanYor(1/2, 1) and after (2, 1), a draw joins them with chances 3/8 and 1/8, and is new with 1/2."""
    judge = Judge(mpq(1, 2), lambda n, j: {(3, 2): mpq(4), (4, 2): mpq(1), (4, 3): mpq(2)}[n, j], (2, 1))
    assert judge.value("E(M(1))", {"m": 1}) == mpq(3, 8) + 2 * mpq(1, 2)
    assert judge.value("Var(R)", {"m": 1}) == mpq(1, 4)
    assert judge.value("E(OldMass(2) + 10*NewMass(0))", {"m": 0}) == mpq(3, 8) + 5
