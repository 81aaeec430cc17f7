"""Statistics from labelled paths of the predictive process, in plain Fractions. It shares no code with the package."""

import re
from collections import Counter
from fractions import Fraction
from functools import cache

import sympy


def fraction(x):
    return Fraction(int(x.numerator), int(x.denominator))


def other_part(is_old):
    return "NewMass" if is_old else "OldMass"


class Process:
    """A state lists the size of each species, those of the sample first."""

    def __init__(self, alpha, V, sizes):
        self.alpha, self.sizes = fraction(alpha), tuple(sizes)
        self.V = cache(lambda n, j: fraction(V(n, j)) if n else Fraction(1))

    def steps(self, state):
        """(probability, the place of the species drawn, the next state)."""
        n, j = sum(state), len(state)
        if self.V(n + 1, j + 1):
            yield self.V(n + 1, j + 1) / self.V(n, j), j, (*state, 1)
        for place, size in enumerate(state):
            p = (size - self.alpha) * self.V(n + 1, j) / self.V(n, j)
            yield p, place, (*state[:place], size + 1, *state[place + 1 :])

    def states(self, m):
        reached = {self.sizes: Fraction(1)}
        for _ in range(m):
            before, reached = reached, Counter()
            for state, p in before.items():
                for q, _, after in self.steps(state):
                    reached[after] += p * q
        return reached

    def count(self, name, state):
        old, new = state[: len(self.sizes)], state[len(self.sizes) :]
        if name in "KLR":
            return {"K": len(new), "L": sum(new), "R": sum(a > b for a, b in zip(old, self.sizes, strict=True))}[name]
        head, k = name.split("_")
        return {"M": state, "Old": old, "New": new}[head].count(int(k))

    def chance(self, masses, then, now):
        """That the next draws fall in these masses of the state `then`, one after the other."""
        if not masses:
            return 1
        head, k = masses[0].split("_")
        total = 0
        for p, place, after in self.steps(now):
            if head == "PowerSum":
                for _ in range(int(k) - 1):
                    p, after = next((p * q, later) for q, where, later in self.steps(after) if where == place)
            elif (then[place] if place < len(then) else 0) != int(k) or head == other_part(place < len(self.sizes)):
                continue
            total += p * self.chance(masses[1:], then, after)
        return total

    def mean(self, text, m):
        """The tests' own text goes to sympy, with M(2) as a symbol M_2."""
        polynomial = sympy.sympify(re.sub(r"(\w+)\((\d+)\)", r"\1_\2", text).replace("^", "**")).expand()
        total = Fraction(0)
        for monomial, factor in polynomial.as_coefficients_dict().items():
            names = [str(x) for x, power in monomial.as_powers_dict().items() if x != 1 for _ in range(power)]
            masses = [name for name in names if name[0] in "DP"]
            for state, p in self.states(m).items():
                for name in names:
                    p *= 1 if name in masses else self.count(name, state)
                total += p and p * fraction(factor) * self.chance(masses, state, state)
        return total

    def law(self, text, m):
        law = Counter()
        for state, p in self.states(m).items():
            law[self.count(text.replace("(", "_").strip(")"), state)] += p
        return law
