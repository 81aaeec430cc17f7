"""`formula_book`: the entries of formulas.toml and the theorems of the note, by name."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import sympy

from exactbnp.book import typesetting
from exactbnp.book.examples import Example, worked
from exactbnp.note.proofs import SECONDS, THEOREMS
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.process import NOTATION
from exactbnp.proof.sympy_output import checked_sympy
from exactbnp.theorems.claims_file import NamedClaim, read_claims

FORMULAS = Path(__file__).with_name("formulas.toml")


def _with_sympys_sign(node: ex.Expr) -> ex.Expr | None:
    return ex.call("==", *ex.children(node)) if ex.is_call(node, "=") else None


@dataclass(frozen=True, repr=False)
class BookEntry:
    """One result of the formula book. It prints with its conditions, and a notebook typesets it.

    Examples
    --------
    >>> import exactbnp as eb
    >>> entry = eb.formula_book()["new-draws-mean-pitman-yor"]
    >>> entry
    E(L) = m*(theta + j*alpha)/(theta + n)  [pitman-yor, 1 <= j <= n]
    >>> entry.equation
    Eq(E(L), m*(alpha*j + theta)/(n + theta))
    """

    _named: NamedClaim

    @cached_property
    def _claim(self) -> Claim:
        return self._named.stated().claim

    @property
    def title(self) -> str:
        """What it gives, in words."""
        return self._named.title

    @property
    def section(self) -> str:
        """Its part of the book."""
        return self._named.section

    @property
    def source(self) -> str:
        """Where we read it. If this is empty, that is no claim that the result is new."""
        return self._named.source

    @property
    def statement(self) -> str:
        """The equation as text, in the language of `prove`."""
        return self._named.statement

    @property
    def prior(self) -> str | None:
        """A family's name, "gibbs" for every Gibbs prior, or None for an identity that needs no prior."""
        return self._named.prior

    @property
    def hypotheses(self) -> tuple[str, ...]:
        """Where it holds, as `prove` takes them. With n = 0 it is about the first m individuals."""
        return self._claim.hypotheses

    @property
    def conditions(self) -> tuple[str, ...]:
        """All that its proof assumes: the integers, the hypotheses, what V means, and that no divisor is zero."""
        return self._claim.conditions

    @cached_property
    def equation(self) -> sympy.Eq:
        """The statement in sympy, in plain symbols. Each side is read back, and shown to equal what is proved."""
        claim = self._claim
        # To that comparison E and its kin may be any functions.
        functions = (*claim.sequences, *NOTATION.values())
        sides = (ex.rewrite(side, _with_sympys_sign) for side in claim.sides)
        lhs, rhs = (checked_sympy(side, None, claim.integers, claim.hypotheses, functions) for side in sides)
        return sympy.Eq(lhs, rhs, evaluate=False)

    @property
    def latex(self) -> str:
        """The statement in LaTeX, in the notation of the manual's formula book."""
        return typesetting.equation(*self._claim.sides)

    @cached_property
    def example(self) -> Example:
        """A worked value: the exact `value` of the right side at a `point`, for a `prior` and a `sample`."""
        return worked(self.equation, self._claim, self.prior)

    def prove(self) -> Verdict:
        """Prove it afresh, which takes about a second at most.

        Returns
        -------
        Verdict
            Proved, with its certificate.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.check(eb.formula_book()["no-new-species"].prove().certificate).status
        'proved'
        """
        return self._named.decide(SECONDS)

    def __repr__(self) -> str:
        where = ", ".join(filter(None, (self.prior, *self.hypotheses)))
        return f"{self.statement}  [{where}]" if where else self.statement

    def _repr_latex_(self) -> str:
        prior = [rf"\text{{{self.prior}}}"] if self.prior else []
        where = r",\ ".join([*prior, *map(typesetting.condition, self.hypotheses)])
        return rf"$\displaystyle {self.latex} \qquad {where}$"


def formula_book() -> dict[str, BookEntry]:
    """About a hundred proved results on Gibbs partitions, by name.

    They cover Stirling numbers, the laws and moments of counts before and after data, discovery and diversity. A name
    ends in its family, such as `-pitman-yor`, unless the result holds for every Gibbs prior. The theorems of
    Cerquetti's note have the names that `verify` gives them.

    Returns
    -------
    dict of str to BookEntry
        Each has its sympy `equation`, the `conditions` under which that is proved, and an exact `example`.

    Examples
    --------
    >>> import exactbnp as eb
    >>> book = eb.formula_book()
    >>> [name for name in book if name.startswith("new-species-mean")]
    ['new-species-mean', 'new-species-mean-pitman-yor', 'new-species-mean-dirichlet']
    >>> mean = book["new-species-mean-pitman-yor"].equation.rhs
    >>> mean.subs({"alpha": "1/2", "theta": 1, "n": 3, "j": 2, "m": 1})
    1/2
    """
    note = read_claims(THEOREMS)
    # The Matlab line only repeats a term of (7).
    theorems = [claim for claim in note.claims if claim.holds and claim.name != "matlab"]
    of_note = (replace(claim, section="The note", source=f"{note.title}, by {note.source}") for claim in theorems)
    return {claim.name: BookEntry(claim) for claim in (*read_claims(FORMULAS).claims, *of_note)}
