"""Tables of correctly rounded doubles beside a tuned exact triangle, and the time of an audit."""

import math

from gmpy2 import mpq, mpz

import exactbnp as eb
from benchmarks import harness

THEOREM_1 = "rf(1-alpha,k)*binomial(m,k)*Sum(V(n+m+1,j+l)/V(n,j)*S(m-k,l-1,alpha,n-j*alpha), (l,1,m-k+1))"


def quotient(top, bottom):
    try:
        return int(top) / int(bottom)
    except OverflowError:
        return math.inf


def integer_triangle(alpha, sizes):
    """q^(n-k) S(n, k) is an integer, and Python rounds a quotient of integers correctly. Text, as in a table."""
    p, q, last = int(alpha.numerator), int(alpha.denominator), max(sizes)
    powers = [q**e for e in range(last + 1)]
    row, texts = [mpz(1)], []
    for n in range(last + 1):
        if n in sizes:
            texts += [repr(quotient(entry, powers[n - k])) for k, entry in enumerate(row)]
        row = [a + (n * q - k * p) * b for k, (a, b) in enumerate(zip([0, *row], [*row, 0], strict=True))]
    return texts


def main():
    harness.heading("Stirling numbers as doubles", "Rows", "exactbnp", "Integer triangle", "Ratio")
    for alpha, sizes in (("0.67", range(151)), ("0.67", range(801)), ("0.67", [2000]), ("1/2", [2000])):
        ours, table = harness.timed(lambda a=alpha, n=sizes: eb.reference_table("stirling", alpha=a, n=n, double=True))
        theirs, texts = harness.timed(lambda a=alpha, n=sizes: integer_triangle(mpq(a), n))
        assert [float(line[-1]) for line in table.cells] == list(map(float, texts))
        span = f"n = {sizes[0]}..{sizes[-1]}" if len(sizes) > 1 else f"n = {sizes[0]}"
        times = harness.seconds(ours), harness.seconds(theirs)
        harness.row(f"alpha = {alpha}, {span}", f"{len(table):,}", *times, f"{theirs / ours:.2g}x")

    harness.heading("Whole command", "Time")
    law = ["table", "species-law", "--alpha", 0.8, "--theta", 1.2, "-n", 500, "--double", "--log"]
    harness.row("table: the law of K_500, with logarithms", harness.seconds(harness.command_time(*law)))
    audit = ["audit", THEOREM_1, "--quantity", "discovery-new"]
    harness.row("audit: Theorem 1, checked and proved", harness.seconds(harness.command_time(*audit)))


if __name__ == "__main__":
    main()
