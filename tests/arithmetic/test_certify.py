import pytest

import exactbnp as eb
from exactbnp.arithmetic.certify import escalate


def test_the_steps_are_tried_in_order_with_one_exact_turn():
    tried = []

    def attempt(extra):
        tried.append(extra)
        return 0 if extra == 30 else None

    answer = escalate(
        attempt, [1, 2, 30, 40], unit="digits", exactly=lambda: tried.append("exact"), tries_before_exact=2
    )
    assert (answer, tried) == (0, [1, 2, "exact", 30])


def test_a_refused_exact_turn_leaves_the_question_undecided():
    def too_large():
        raise eb.LimitError("too large")

    with pytest.raises(eb.UndecidedError, match="cell 3 is still not certain with 2,000 extra digits"):
        escalate(
            lambda _: None, [1, 2000], unit="digits", what=lambda: "cell 3", exactly=too_large, tries_before_exact=1
        )
