import subprocess
import sys

import pytest

import exactbnp as eb
from exactbnp.names import known_name, look_up

TABLE = {"pitman-yor": 1, "chao1": 2, "chao1-bc": 3, "K": 4, "k": 5}


@pytest.mark.parametrize("given", ["pitman-yor", "Pitman_Yor", " pitman yor ", "PitmanYor", "PY"])
def test_spellings_and_aliases(given):
    assert look_up(given, TABLE, "prior", {"py": "pitman-yor"}) == 1


def test_names_that_differ_only_in_case_stay_apart():
    assert [known_name(name, TABLE, "x") for name in "Kk"] == ["K", "k"]
    with pytest.raises(eb.InputError):
        known_name(" k", TABLE, "x")


def test_a_slip_gets_a_suggestion_and_is_not_corrected():
    with pytest.raises(eb.InputError, match=r"'pitmann-yor' must be one of pitman-yor, .*did you mean 'pitman-yor'\?"):
        look_up("pitmann-yor", TABLE, "prior")


@pytest.mark.parametrize("given", ["zzz", "x" * 10**6, None, 3, 10**5000, ["chao1"]], ids=lambda x: type(x).__name__)
def test_anything_else_gets_a_short_message(given):
    with pytest.raises(eb.InputError, match=r"^prior = .{1,60} must be one of pitman-yor, chao1, chao1-bc, K, k$"):
        look_up(given, TABLE, "prior")


def test_it_loads_no_numerical_library():
    program = "import sys, exactbnp.names; sys.exit(bool({'gmpy2', 'flint', 'sympy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
