"""The law of a true mass under a prior that is a complex mixture of Pitman-Yor priors, along a `Line`."""

from flint import acb, arb
from gmpy2 import mpq

from exactbnp.arithmetic.betas import Beta, Betas
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.arithmetic.working_precision import precision
from exactbnp.posterior.mass_laws import MassLaw, Shapes, Solved, Sum, bits_of
from exactbnp.priors.ngg_line import Integrand, line_for


def mass_law_on_a_line(own: Integrand, shapes: Shapes, allowed: arb) -> MassLaw:
    """At the point x of the line, the mass is Beta(A, size - A + alpha x), where A is the first shape.

    Its density there, times the integrand, is a positive multiple of the integrand with that smaller size.
    """
    first, rest = shapes[0], own.size - shapes[0]
    line = line_for(own, bits_of(allowed) + 4, own._replace(size=rest, weight=rest))
    at_pole, at_nodes, error = line.shares()
    mantissa, exponent = map(int, line.centre.man_exp())
    centre: Scalar = mantissa * mpq(2) ** exponent
    with precision(line.bits):
        base, offsets = Beta(first, rest + own.alpha * centre), [acb(0, x.imag) for x in line.nodes]
    parts: list[tuple[arb, MassLaw]] = [
        (arb(1), Solved(Betas(base, allowed, (0, own.alpha), offsets, at_nodes), error))
    ]
    if not at_pole.is_zero():
        parts.append((at_pole, Solved(Betas(Beta(first, rest), (allowed / abs(at_pole)).min(0.01).mid()))))
    return Sum(parts)
