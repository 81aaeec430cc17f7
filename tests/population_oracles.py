"""Independent routes to the posterior of N. They share no code with exactbnp."""

import functools
import itertools
import math
from fractions import Fraction

import numpy as np


def rising(x, count):
    return math.prod((x + i for i in range(count)), start=Fraction(1))


def rissanen(size):
    exponent, term = 0.0, math.log2(size)
    while term > 0:
        exponent, term = exponent + term, math.log2(term)
    return 2.0**-exponent


PRIOR_MASS = {"rissanen": rissanen, "inverse": lambda size: Fraction(1, size), "uniform": lambda size: 1}


def normalised(weights):
    total = sum(weights.values())
    return {size: weight / total for size, weight in weights.items()}


def quantile(law, probability):
    return next(
        size for size, below in zip(law, itertools.accumulate(law.values()), strict=True) if below >= probability
    )


def dirichlet_process_evidence(mass=1, shape=1, rate=1):
    """The chance that species with t[k] counts equal to k, in a given order, get those counts.

    It sums over the clusters of the process, by choosing the cluster of the last species.
    """

    def cluster(species, individuals):
        rate_part = (
            rising(shape, individuals) * Fraction(rate) ** shape / Fraction(rate + species) ** (shape + individuals)
        )
        return mass * math.factorial(species - 1) * rate_part

    @functools.cache
    def partitions(table):
        if not any(table):
            return Fraction(1)
        last = max(k for k, t in enumerate(table) if t)
        total = 0
        for taken in itertools.product(*(range(k == last, t + 1) for k, t in enumerate(table))):
            ways = math.prod(
                math.comb(t - (k == last), v - (k == last)) for k, (t, v) in enumerate(zip(table, taken, strict=True))
            )
            left = tuple(t - v for t, v in zip(table, taken, strict=True))
            total += ways * cluster(sum(taken), sum(k * v for k, v in enumerate(taken))) * partitions(left)
        return total

    def evidence(table):
        factorials = math.prod(math.factorial(k) ** t for k, t in enumerate(table))
        return partitions(tuple(table)) / (factorials * rising(mass, sum(table)))

    return evidence


def dirichlet_process_law(counts, largest, prior="inverse", **process):
    """The exact posterior of N on j..largest, given f_1, f_2, ..."""
    evidence, j = dirichlet_process_evidence(**process), sum(counts)
    sizes = range(j, largest + 1)
    return normalised({N: PRIOR_MASS[prior](N) * math.comb(N, j) * evidence((N - j, *counts)) for N in sizes})


def feasible(moments, u):
    """Whether each row m_0..m_M belongs to a measure on [0, u], by the signs of Hankel matrices."""
    m, u = np.asarray(moments), np.reshape(u, (-1, 1))
    even_order = m.shape[1] % 2 == 1
    sequences = (m, u * m[:, 1:-1] - m[:, 2:]) if even_order else (m[:, 1:], u * m[:, :-1] - m[:, 1:])
    holds = np.ones(len(m), bool)
    for sequence in sequences:
        for size in range(1, sequence.shape[1] // 2 + 2):
            holds &= np.linalg.det(sequence[:, np.add.outer(range(size), range(size))]) > 0
    return holds


def _moments(cells):
    return cells * [math.factorial(k) for k in range(cells.shape[1])]


def jeffreys_mass(order, u, rng, trials):
    """The share of Dirichlet(1/2) cells p_0..p_M that a measure on [0, u] can give."""
    return feasible(_moments(rng.dirichlet([0.5] * (order + 1), trials)), u).mean()


def moment_draws(counts, u, rng, trials):
    """Independent draws of N under the prior 1/N, by rejection, and the u of each."""
    q = rng.dirichlet(np.add(counts, 0.5), trials)
    p0 = rng.beta(0.5, len(counts) / 2, trials)
    u = np.broadcast_to(u, trials)
    keep = feasible(_moments(np.column_stack([p0, (1 - p0)[:, None] * q])), u)
    return sum(counts) + rng.negative_binomial(sum(counts), 1 - p0[keep]), u[keep]


def urn_chance(abundances, species, a):
    """The chance of this partition of the individuals, summed over every urn sequence that gives it."""
    pattern = [label for label, count in enumerate(abundances) for _ in range(count)]
    total = Fraction(0)
    for names in itertools.permutations(range(species), len(abundances)):
        chance, drawn = Fraction(1), [0] * species
        for step, label in enumerate(pattern):
            chance *= (a + drawn[names[label]]) / Fraction(species * a + step)
            drawn[names[label]] += 1
        total += chance
    return total


def dirichlet_process_draws(counts, rng, trials, atoms=14):
    """Draws of N under the default model and Rissanen's prior, with weights: importance sampling from the prior."""
    sticks = rng.uniform(size=(trials, atoms))
    sticks[:, -1] = 1
    weights = sticks * np.cumprod(np.column_stack([np.ones(trials), 1 - sticks[:, :-1]]), axis=1)
    rates = rng.exponential(size=(trials, atoms)) / rng.exponential(size=(trials, 1))
    terms, seen = weights * np.exp(-rates), (weights * -np.expm1(-rates)).sum(axis=1)
    log_likelihood = -sum(counts) * np.log(seen)
    for k, species in enumerate(counts, 1):
        terms = terms * rates / k
        log_likelihood += species * np.log(terms.sum(axis=1) + 1e-300)
    keep = log_likelihood > log_likelihood.max() - 12
    sizes = sum(counts) + rng.negative_binomial(sum(counts), seen[keep])
    return sizes, np.exp(log_likelihood[keep] - log_likelihood.max()) * [size * rissanen(size) for size in sizes]
