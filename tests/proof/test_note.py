"""The proofs of the note, and their premises against an enumeration of paths."""

from collections import Counter
from functools import cache

import proof_oracle as oracle
import pytest
from gmpy2 import mpq

import exactbnp as eb
from exactbnp.note import proofs

CASES = [(mpq(1, 3), (1,)), (mpq(0), (2, 1)), (mpq(-1), (3, 1, 1)), (mpq(4, 5), (2, 2))]


def test_every_result_is_proved_and_replays():
    results = proofs.note_proofs()
    assert {result.name for result in results if result.proved} == {
        *("eq5", "theorem1", "eq6", "remark5-gibbs", "proposition4", "remark5", "proposition6", "matlab")
    }
    assert all(eb.check(verdict.certificate) for result in results for verdict in result.verdicts)


def test_one_unproved_identity_leaves_a_result_unproved():
    assert not proofs.NoteProof("", "", "", (), (eb.prove("1", "1"), eb.prove("1", "2"))).proved


@cache
def paths(alpha, sizes, m):
    """Final sizes -> the weight, free of V, of the paths of m draws that lead there."""
    if m == 0:
        return {sizes: mpq(1)}
    weights = Counter()
    for state, weight in paths(alpha, sizes, m - 1).items():
        weights[*state, 1] += weight
        for place, size in enumerate(state):
            weights[*state[:place], size + 1, *state[place + 1 :]] += weight * (size - alpha)
    return weights


@pytest.mark.parametrize(("alpha", "sizes"), CASES)
def test_the_premises_hold_for_enumerated_paths(alpha, sizes):
    j, i, r = len(sizes), sizes[0], sum(sizes) - len(sizes) * alpha

    def total(m, l, count):
        return sum(weight * count(state) for state, weight in paths(alpha, sizes, m).items() if len(state) == j + l)

    def a(m, k, l):
        return total(m, l, lambda state: state[j:].count(k))

    def b(m, t, l):
        return total(m, l, lambda state: state[0] == i + t)

    for m, k, l in ((m, k, l) for m in range(5) for k in range(6) for l in range(6)):
        point = {"m": m, "k": k, "l": l, "i": i, "alpha": alpha, "r": r}
        assert total(m, l, lambda state: 1) == oracle.stirling(m, l, alpha, r)
        assert b(m, k, l) == oracle.value(proofs.old_weight("m", "k", "l"), point)
        assert b(m + 1, k, l) == (
            (r - i + alpha + m - k - l * alpha) * b(m, k, l) + (i + k - 1 - alpha) * b(m, k - 1, l) + b(m, k, l - 1)
        )
        if k:
            assert a(m, k, l) == oracle.value(proofs.new_weight("m", "k", "l"), point)
            assert a(m + 1, k, l) == (
                (r + m - k - (l - 1) * alpha) * a(m, k, l)
                + (k - 1 - alpha) * a(m, k - 1, l)
                + a(m, k, l - 1)
                + (k == 1) * oracle.stirling(m, l - 1, alpha, r)
            )
