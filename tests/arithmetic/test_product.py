import operator

import textbook
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

from exactbnp.arithmetic.exact import EXACT

# Few classes modulo 1 and long runs, so that the runs overlap and cancel.
starts = st.builds(operator.add, st.integers(-150, 150), st.sampled_from([0, mpq(1, 2), mpq(2, 3)]))
factors = st.tuples(starts, st.integers(0, 130), st.sampled_from([1, 1, -1, 0, mpq(1, 2), mpq(-2, 3)]))
operations = st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv])


@settings(max_examples=300)
@given(factors, st.lists(st.tuples(operations, factors), max_size=5), st.integers(0, 3))
def test_deferred_products_equal_plain_fractions(first, steps, power):
    value, expected = EXACT.rising(*first), textbook.rising(*first)
    for operation, factor in steps:
        if operation is not operator.truediv or textbook.rising(*factor):
            value, expected = operation(value, EXACT.rising(*factor)), operation(expected, textbook.rising(*factor))
    assert (value**power).fraction() == expected**power


def test_long_runs_cancel_without_being_multiplied_out():
    x, huge = mpq(7, 3), 10**15
    assert (EXACT.rising(x + 1, huge) / EXACT.rising(x, huge)).fraction() == (x + huge) / x
