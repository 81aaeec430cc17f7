"""The test for zero: values of declared functions are rewritten by their equations until like terms meet. Trusted.

Each rewriting is one instance of a true equation, shown to be defined. Which ones are chosen cannot affect soundness.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from exactbnp.proof.kernel.budget import Stuck, require, tick
from exactbnp.proof.kernel.rational import remembered
from exactbnp.proof.kernel.terms import MAX_TERMS, Factor, Pieces, Term, cancelled_nearby, combine, normal
from exactbnp.proof.kernel.theory import Equation

if TYPE_CHECKING:
    from exactbnp.proof.kernel.expansion import Scope

# How far a parameter, such as the r of a Stirling number, is moved to meet another.
MAX_PARAMETER_STEPS = 4

# A value of a declared function: a factor with exponent 1.
Atom = Factor


class Reducer:
    """Rewrites terms on the region of a scope. `lemmas` are equations beyond those of the declarations."""

    def __init__(self, scope: "Scope", lemmas: Sequence[Equation] = ()) -> None:
        self.scope, self.lemmas = scope, lemmas

    def atoms(self, terms: Iterable[Term]) -> list[Atom]:
        factors = (factor for term in terms for factor in term.factors if factor.kind in self.scope.theory.functions)
        return list(dict.fromkeys(Factor(kind, args) for kind, args, exponent in factors if exponent > 0))

    @remembered
    def equations(self, name: str) -> list[Equation]:
        function = self.scope.theory.functions[name]
        return [*(lemma for lemma in self.lemmas if lemma.function == name), *function.cases, *function.facts]

    @remembered
    def stepped(self, name: str) -> set[int]:
        """The places of the arguments whose values modulo Z are one family: integers, and what a recurrence moves."""
        moved = (place for equation in self.equations(name) for place in equation.moved)
        return {*self.scope.theory.functions[name].integer_places, *moved}

    def instance(self, equation: Equation, atom: Atom) -> list[Term] | None:
        """The value that the equation gives for the atom, if it applies on the whole region."""
        terms = self.scope.instance(equation, atom.args)
        return None if terms is None else self.tidy(terms)

    def tidy(self, terms: Iterable[Term]) -> list[Term]:
        """Regular terms in normal form, without those that 1/Gamma makes zero."""

        def is_zero(factor: Factor) -> bool:
            kind, args, exponent = factor
            return kind == "gamma" and exponent < 0 and bool(args[0].form) and self.scope.region.implies(-args[0])

        kept = [term for term in combine(terms) if not any(map(is_zero, term.factors))]
        return combine(map(normal, cancelled_nearby(kept)))

    def _value(self, atom: Atom) -> list[Term] | None:
        """By an equation that is no recurrence; at constant integers, by any equation that leads to an end."""
        function = self.scope.theory.functions[atom.kind]
        equations = [equation for equation in self.equations(atom.kind) if not equation.calls]
        if all(atom.args[place].integer is not None for place in function.integer_places):
            equations += function.facts if function.is_arbitrary else function.cases
        return next((value for e in equations if (value := self.instance(e, atom)) is not None), None)

    def _above_the_lowest(self, equation: Equation, atoms: list[Atom]) -> Iterator[Atom]:
        """The atoms that a recurrence brings nearer to another of their family, without passing it."""
        place, families = equation.leading, dict[object, list[tuple[int, int, Atom]]]()
        assert place is not None
        integers = self.scope.theory.functions[equation.function].integer_places
        stepped = self.stepped(equation.function)
        for atom in atoms:
            with suppress(Stuck):
                scope = self.scope.bind(equation.arguments, atom.args)
                drops = [atom.args[place] - scope.rational(call[place]) for call in equation.calls]
                step = min(drops, key=lambda drop: abs(drop.integer or 0))
                step = step.ring.constant(1 if (step.integer or 0) > 0 else -1) if place in integers else step
                args = [arg / step if i == place else arg for i, arg in enumerate(atom.args)]
                family = tuple(arg - arg.offset if i in stepped else arg for i, arg in enumerate(args))
                depth = max((drop / step).integer or 1 for drop in drops)
                families.setdefault(family, []).append((args[place].offset, depth, atom))
        for members in families.values():
            lowest = min(level for level, _, _ in members)
            for level, depth, atom in members:
                if level - depth >= lowest and (place in integers or not self._is_far(equation, level - lowest)):
                    yield atom

    def _is_far(self, equation: Equation, steps: int) -> bool:
        return len(equation.calls) > 1 and steps > MAX_PARAMETER_STEPS

    def _changes(self, atoms: list[Atom]) -> dict[Atom, list[Term]]:
        """Values first. Then one recurrence at a time, since two could undo each other."""
        if values := {atom: value for atom in atoms if (value := self._value(atom)) is not None}:
            return values
        for name in dict.fromkeys(atom.kind for atom in atoms):
            alike = [atom for atom in atoms if atom.kind == name]
            for equation in (e for e in self.equations(name) if e.leading is not None and len(alike) > 1):
                above = self._above_the_lowest(equation, alike)
                if values := {atom: value for atom in above if (value := self.instance(equation, atom)) is not None}:
                    return values
        return {}

    def reduced(self, columns: list[list[Term]]) -> list[list[Term]]:
        """Several lists of terms in normal form, all brought to the same atoms."""
        while changes := self._changes(self.atoms(term for terms in columns for term in terms)):
            columns = [combine(new for term in terms for new in _changed(term, changes)) for terms in columns]
            require(all(len(terms) <= MAX_TERMS for terms in columns), "the formula expands to too many terms")
        return columns

    def collect(self, terms: list[Term]) -> list[Term]:
        """What does not cancel. An empty list means that the regular terms add to zero on the region."""
        terms, below = self.tidy(terms), Counter[Atom]()
        # A divisor such as V(n, j) is not zero. With it multiplied out, its recurrence can be used.
        for kind, args, exponent in (factor for term in terms for factor in term.factors):
            if exponent < 0 and kind in self.scope.theory.functions and self.equations(kind):
                below |= {Factor(kind, args): -exponent}
        if not below:
            return self.reduced([terms])[0]
        divisor = Term(terms[0].coefficient ** 0, tuple(atom._replace(exponent=e) for atom, e in below.items()))
        (cleared,) = self.reduced([[normal(term.times(divisor)) for term in terms]])
        return [normal(term.times(divisor.inverse())) for term in cleared]


def _changed(term: Term, changes: dict[Atom, list[Term]]) -> list[Term]:
    """With a new value for one atom of the term."""
    tick()
    for kind, args, exponent in term.factors:
        if exponent > 0 and (value := changes.get(Factor(kind, args))) is not None:
            rest = Term(term.coefficient, (*term.factors, Factor(kind, args, -1)))
            return [normal(rest.times(part)) for part in value]
    return [term]


def residue(pieces: Pieces, scope: "Scope", lemmas: Sequence[Equation] = ()) -> Pieces:
    """What does not cancel. Nothing means that the pieces add to zero on the region."""
    left = {span: Reducer(scope.inside(span), lemmas).collect(terms) for span, terms in pieces.items()}
    return {span: terms for span, terms in left.items() if terms}
