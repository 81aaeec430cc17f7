"""What a careful programmer would write without exactbnp. Nothing here uses the package."""

import subprocess
from functools import cache
from itertools import product, repeat
from math import comb, factorial, lcm, perm, prod
from operator import add, mul

import numpy as np
from gmpy2 import mpq, mpz


def textbook_rows(n, alpha, r):
    """The triangle's recurrence on fractions."""
    row = [mpq(1)]
    yield row
    for size in range(n):
        shift = size + r
        row = [shift * row[0], *(row[k - 1] + (shift - k * alpha) * row[k] for k in range(1, size + 1)), row[-1]]
        yield row


def textbook_row(n, alpha, r):
    for row in textbook_rows(n, alpha, r):  # noqa: B007
        pass
    return row


def pari_row(n, alpha, r):
    """The same recurrence in GP. Returns its own time in seconds, and the middle entry."""
    program = f"""
        t = getabstime(); row = [1];
        for(i = 0, {n} - 1, row = vector(i + 2, k, if(k > 1, row[k - 1]) + if(k <= i + 1, (i + {r} - (k - 1) * ({alpha})) * row[k])));
        print(getabstime() - t); print(row[{n // 2 + 1}])
    """  # noqa: E501
    output = subprocess.run(["gp", "-q", "-s", "1G"], input=program, capture_output=True, text=True, check=True).stdout
    milliseconds, entry = output.split()
    return int(milliseconds) / 1000, mpq(entry)


def scaled_row(n, alpha, r):
    """The recurrence on the integers q^(n-k) S(n, k), and then the fractions."""
    q = lcm(int(alpha.denominator), int(r.denominator))
    p, shift, row = int(alpha * q), int(r * q), [mpz(1)]
    for size in range(n):
        first = size * q + shift
        factors = range(first - p, first - p * (size + 1), -p) if p else repeat(first)
        row = [first * row[0], *map(add, row, map(mul, row[1:], factors)), row[-1]]
    return [mpq(entry, mpz(q) ** (n - k)) for k, entry in enumerate(row)]


def textbook_profile(alpha, V, frequencies, m):
    """Equations (4) and (6) as printed, with one triangle for each distinct frequency."""
    n, j = sum(i * c for i, c in frequencies.items()), sum(frequencies.values())
    weights = [V(n + m + 1, j + l) / V(n, j) for l in range(m + 2)]
    profile = [mpq(0)] * (n + m + 1)

    def risings(x):
        values = [mpq(1)]
        for t in range(m + 1):
            values.append(values[-1] * (x + t))
        return values

    rising = risings(1 - alpha)
    for d, row in enumerate(textbook_rows(m, alpha, n - j * alpha)):
        profile[m - d] += rising[m - d] * comb(m, d) * sum(map(mul, weights[1:], row))
    for i, c in frequencies.items():
        rising = risings(i - alpha)
        for d, row in enumerate(textbook_rows(m, alpha, n - j * alpha - i + alpha)):
            profile[i + m - d] += c * comb(m, d) * rising[m - d + 1] * sum(map(mul, weights, row))
    return profile


def float_chain_interval(alpha, theta, n, j, m, level=0.95):
    """The law of the new species under Pitman-Yor, one draw at a time in float64. Uncertified."""
    law, weights = np.zeros(m + 1), theta + (j + np.arange(m + 1)) * alpha
    law[0] = 1
    for t in range(m):
        moved = law[: t + 1] * weights[: t + 1]
        moved *= 1 / (theta + n + t)
        law[: t + 1] -= moved
        law[1 : t + 2] += moved
    return tuple(np.searchsorted(np.cumsum(law), [(1 - level) / 2, (1 + level) / 2]).tolist())


def textbook_factorial_moment(alpha, V, frequencies, m, sizes):
    """E prod_k [M(k)]_{s_k}, with k listed s_k times: a sum over the origins of the species, a triangle each."""
    n, j = sum(i * c for i, c in frequencies.items()), sum(frequencies.values())
    weights = [V(n + m, j + l) / V(n, j) for l in range(m + 1)]

    @cache
    def W(t, d, e):
        return sum(map(mul, weights[e:], textbook_row(m - t, alpha, n - j * alpha - d)))

    total = mpq(0)
    for origins in product(*([0, *(i for i in frequencies if i <= k)] for k in sizes)):
        old, t = [i for i in origins if i], sum(sizes) - sum(origins)
        term = perm(m, t) * prod(perm(frequencies[i], old.count(i)) for i in set(old))
        for k, i in zip(sizes, origins, strict=True):
            term *= prod((x - alpha for x in range(i or 1, k)), start=mpq(1)) / factorial(k - i)
        total += term and term * W(t, sum(i - alpha for i in old), len(sizes) - len(old))
    return total


def textbook_covariance(alpha, V, frequencies, m, a, b):
    """Cov(M(a), M(b))."""
    moment = cache(lambda *sizes: textbook_factorial_moment(alpha, V, frequencies, m, sizes))
    return moment(a, b) + (a == b) * moment(a) - moment(a) * moment(b)
