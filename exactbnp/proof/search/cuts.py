"""Where to split a goal into cases, and where to cut a sum.

A case split is asked for by raising `Unsettled`, as `region.decide(form)` does when the sign of the form is open.
So a call of it whose result is not used means "make sure that this sign is fixed".
"""

from collections.abc import Iterator
from contextlib import suppress

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.expansion import Scope
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, INDICES, Rational
from exactbnp.proof.kernel.reduction import Atom, Reducer
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.terms import Limits, Span, Term
from exactbnp.proof.kernel.theory import Equation
from exactbnp.proof.search.atoms import Interior, interior
from exactbnp.proof.search.term_formulas import absorb, text_of

_MAX_DRIFT = 3


def sums_of(goal: Goal) -> dict[Limits, list[Term]]:
    return {span: terms for span, terms in goal.residue.items() if span}


def open_spans(goal: Goal) -> list[Span]:
    """Those of the sums that are left. The terms outside sums wait until there are none."""
    return [*sums_of(goal)] or [None]


def index_name(goal: Goal) -> str:
    return ex.fresh_name("l", set(goal.ring.names))


def telescope_step(goal: Goal, term: ex.Expr, start: Rational, stop: Rational) -> Step:
    limits = {"lower": text_of(start), "upper": text_of(stop - 1)}
    return {"rule": "telescope", "index": index_name(goal), **limits, "antidifference": show(term)}


def _where_it_turns(form: Rational) -> Rational | None:
    """The first index at which the form has its other sign."""
    index = form.ring.symbols[INDEX]
    return next((cut for cut in (index - form, index + form + 1) if cut.names.isdisjoint(INDICES)), None)


def _cut(goal: Goal, span: Limits, cut: Rational) -> Step:
    """Telescoping with G = 0 does nothing but cut."""
    long = (cut, span[1]) if (cut - span[0]).integer is not None else (span[0], cut)
    return telescope_step(goal, ex.number(0), *long)


def _open_sign(scope: Scope, equation: Equation, atom: Atom) -> Rational | None:
    """A sign that must be fixed before the equation can be used on the atom."""
    scope = scope.bind(equation.arguments, atom.args)
    try:
        if scope.applies(equation):
            scope.expand(equation.value)
    except Unsettled as sign:
        return sign.form if sign.form.names.isdisjoint(INDICES[1:]) else None
    except Stuck:
        pass
    return None


class _Probe(Reducer):
    """Notes the recurrences that it wanted and could not use."""

    def __init__(self, goal: Goal, span: Span) -> None:
        super().__init__(goal.scope.inside(span), goal.equations)
        self.refused: list[tuple[Equation, Atom]] = []

    def instance(self, equation: Equation, atom: Atom) -> list[Term] | None:
        value = super().instance(equation, atom)
        if value is None and equation.calls:
            self.refused.append((equation, atom))
        return value


def _signs_to_fix(goal: Goal, span: Span) -> Iterator[Rational | None]:
    """Those that keep the terms from being what they are in the interior, where that is simpler."""
    terms, probe, deep = goal.residue[span], _Probe(goal, span), Interior(goal, span)
    for atom in probe.atoms(terms):
        for equation in (e for e in probe.equations(atom.kind) if not e.calls and not e.has_sum):
            is_lemma = equation in goal.equations
            if (is_lemma and span) or deep.instance(equation, atom) is not None:
                yield _open_sign(probe.scope, equation, atom)
    probe.collect(terms)
    if probe.refused and {deep.rank(term) for term in deep.collect(terms)} != set(map(deep.rank, terms)):
        yield from (_open_sign(probe.scope, *pair) for pair in probe.refused)


def settling(goal: Goal) -> Step | None:
    """Ask for cases, or cut a sum, so that an equation of a declared function can be used."""
    for span in open_spans(goal):
        for form in filter(None, _signs_to_fix(goal, span)) if Reducer(goal.scope).atoms(goal.residue[span]) else ():
            if INDEX not in form.names:
                goal.region.decide(form)
                continue
            if not span or (cut := _where_it_turns(form)) is None or cut in span:
                continue
            if goal.region.decide(cut - span[0]) and goal.region.decide(span[1] - cut):
                return _cut(goal, span, cut)
    return None


def split_at_zeros(goal: Goal) -> None:
    """Ask for cases where 1/Gamma may make zero a term that did not cancel."""
    left = {factor.args for term in goal.residue[None] for factor in term.factors}
    for kind, args, exponent in (factor for term in goal.stretches[None] for factor in term.factors):
        if kind == "gamma" and exponent < 0 and args[0].form and (args[0] - args[0].offset + 1,) in left:
            goal.region.decide(args[0] - 1)
    # An equation can bring in such a term too, as S(n, 0) = (r)_n does.
    for kind, args, exponent in (factor for term in goal.residue[None] for factor in term.factors):
        if kind == "gamma" and exponent < 0 and args[0].form and Interior(goal, None).scope.region.implies(-args[0]):
            goal.region.decide(args[0] - 1)
            # The normal form may have moved the argument, so the term as it arose turns zero a little later.
            if goal.region.minimum(-args[0]) < _MAX_DRIFT:
                goal.region.decide(-args[0] - int(goal.region.minimum(-args[0])) - 1)


def split_at_edges(goal: Goal) -> None:
    """Ask for cases where an atom that did not cancel may meet an edge of its triangle."""
    reducer = Reducer(goal.scope, goal.equations)
    for atom in reducer.atoms(goal.residue.get(None, [])):
        for equation in (e for e in reducer.equations(atom.kind) if not e.calls and not e.has_sum):
            if (form := _open_sign(goal.scope, equation, atom)) is not None:
                goal.region.decide(form)


def supports(term: Term, reducer: Reducer) -> Iterator[Rational]:
    """Forms that must be nonnegative for the term to be nonzero."""
    for kind, args, exponent in term.factors:
        if kind == "gamma" and exponent < 0 and args[0].form:
            yield args[0] - 1
    for atom in reducer.atoms([term]):
        for equation in reducer.equations(atom.kind):
            if equation.value == ex.number(0) and len(equation.guards) == 1 and not equation.earlier:
                with suppress(Stuck):
                    yield -reducer.scope.bind(equation.arguments, atom.args).integer(equation.guards[0]) - 1


def _offsets(term: Term, reducer: Reducer) -> dict[Rational, int]:
    """Each support of the term, by its linear part."""
    offsets: dict[Rational, int] = {}
    for form in supports(term, reducer):
        offsets[form - form.offset] = min(form.offset, offsets.get(form - form.offset, form.offset))
    return offsets


def clipping(goal: Goal) -> Step | None:
    """Cut a sum where a long stretch of zeros starts."""
    region, index = goal.region, goal.ring.symbols[INDEX]
    for start, stop in sums_of(goal):
        reducer = Reducer(goal.scope.inside((start, stop)), goal.equations)
        bounds = [_offsets(absorb(term), reducer) for term in goal.residue[start, stop]]
        # The normal form can hide a factor of a Gamma value, which the terms as they were written still show.
        written = [_offsets(term, reducer) for term in goal.stretches[start, stop] if reducer.tidy([term])]
        for linear in dict.fromkeys(linear for bound in bounds for linear in bound):
            form = linear + max(bound[linear] for bound in (*bounds, *written) if linear in bound)
            cut, end = _where_it_turns(form), start if INDEX not in (index - form).names else stop
            if cut is None or cut in (start, stop) or INDEX not in form.names or (cut - end).integer is not None:
                continue
            is_short = (cut - start).integer is not None or (stop - cut).integer is not None
            if not is_short and not all(linear in bound for bound in bounds):
                continue
            test = region.decide if is_short or interior(reducer.scope.region).implies(-form - 1) else region.implies
            if test(cut - start) and test(stop - cut):
                return _cut(goal, (start, stop), cut)
    return None
