"""The time to derive, and then to prove, each first and second moment of the counts: python -m benchmarks.process

A time covers the search and the check. The target is 2 s each.
"""

from functools import partial

import exactbnp as eb
from benchmarks.harness import heading, row, seconds, timed

TARGET = 2.0
COUNTS = ("K", "L", "R", "M(k)", "Old(k)", "New(k)")
MOMENTS = (
    *(f"{operator}({count})" for operator in ("E", "Var") for count in COUNTS),
    *("Cov(K, L)", "Cov(K, R)", "Cov(K, M(1))", "Cov(R, M(1))", "Cov(M(1), M(2))", "Cov(M(k), M(l))"),
)


def measured(call):
    """The result, and its time as a cell of the table."""
    elapsed, result = timed(partial(call, seconds=30), most=1)
    return result, f"{seconds(elapsed)}{', missed' if elapsed > TARGET else ''}" if result.certificate else "undecided"


def main():
    eb.derive("E(L)", prior="pitman-yor")  # loads sympy and the search
    heading("moment", "prior", "derive", "prove")
    for prior in ("pitman-yor", "gibbs"):
        for moment in MOMENTS:
            derived, to_derive = measured(partial(eb.derive, moment, prior=prior))
            prove = derived.certificate and partial(eb.prove, moment, derived.certificate["rhs"], prior=prior)
            row(moment, prior, to_derive, measured(prove)[1] if prove else "")


if __name__ == "__main__":
    main()
