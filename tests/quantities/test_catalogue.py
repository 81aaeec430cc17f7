import json
from fractions import Fraction

import pytest
import textbook

import exactbnp as eb
from exactbnp.oracle.cases import cases
from exactbnp.quantities.catalogue import QUANTITIES, quantity_named
from exactbnp.quantities.declaration import Needs
from exactbnp.quantities.stirling import StirlingParameters

PRIOR, SAMPLE = eb.Gnedin(3, 5), eb.Sample.from_abundances([2, 1])
STATEMENTS = ["M(k)", "Var(D(k))", "Cov(K, M(2))", "Pr(R = l)", "Pr(M(k) = l)", "Pr(L == 1)"]
EVERY = [(q.name, q.needs is Needs.POSTERIOR) for q in QUANTITIES] + [(s, b) for s in STATEMENTS for b in (True, False)]


@pytest.mark.parametrize(("name", "has_sample"), EVERY)
def test_python_tables_and_grading_give_the_enumerated_value(name, has_sample, tmp_path):
    quantity = quantity_named(name, has_sample)
    if quantity.needs is Needs.ALPHA_AND_R:
        parameters = {"alpha": Fraction(2, 3), "r": Fraction(1, 5)}
        truth, model, arguments = quantity.by_enumeration(StirlingParameters(**parameters)), None, parameters
    else:
        found = cases([PRIOR], [SAMPLE if has_sample else eb.Sample.from_abundances([1])], [0, 3])
        truth, parameters = {cell: x for case in found for cell, x in quantity.by_enumeration(case).items()}, {}
        model, arguments = (
            PRIOR.given(SAMPLE) if has_sample else PRIOR,
            {"prior": PRIOR, "sample": SAMPLE if has_sample else None},
        )
    assert any(truth.values())
    for cell, value in truth.items():
        assert eb.compute(name, model, **parameters, **dict(zip(quantity.indices, cell, strict=True))) == value
    grid = {index: sorted({cell[place] for cell in truth}) for place, index in enumerate(quantity.indices)}
    table = eb.reference_table(name, **arguments, **grid)
    values = {tuple(row[index] for index in quantity.indices): row["value"] for row in table}
    assert truth.items() <= values.items()
    table.save(tmp_path / "table.csv")
    assert eb.read_table(tmp_path / "table.csv") == table
    assert eb.grade(tmp_path / "table.csv", name, **arguments).worst.remark == "exact"


def test_the_stirling_quantities_are_those_of_their_definitions():
    alpha = Fraction(2, 3)
    S = [textbook.stirling_row(n, alpha, 0) for n in range(8)]
    expected = {"C": alpha**3 * S[6][3], "U": S[7][3] / S[6][3], "V": S[6][3] / S[6][2], "UV": S[7][3] / S[6][2]}
    for name, value in expected.items():
        assert eb.compute(name if name == "C" else f"stirling-ratio-{name}", n=6, k=3, alpha=alpha) == value
    with pytest.raises(eb.InputError, match="divides by zero"):
        eb.compute("stirling-ratio-U", n=3, k=1, alpha=1)


def test_every_released_name_is_taken():
    for old, name in {"law": "new-species-law", "mean": "expected-new-species", "Species_Law": "species-law"}.items():
        assert quantity_named(old).name == name


def test_the_expect_command(cli):
    def rows(*arguments):
        result = cli("expect", *arguments, "--exact", "--format", "json")
        assert result.status == 0, result.err
        return json.loads(result.out)["rows"]

    # Under Ewens' formula with theta = 1, the cycles of a random permutation: E M(k) = 1/k, and Var M(1) = 1.
    found = rows("M(1)", "M(3)", "-n", 6, "--prior", "dirichlet", "--theta", 1, "--variance", "--interval")
    assert [row["value"] for row in found] == ["1", "1/3"]
    assert (found[0]["variance"], found[0]["lower"], found[0]["upper"]) == ("1", 0, 3)
    # cottontail has n = 142, so a new species has chance theta / (theta + 142).
    for order in (("cottontail", "D(0)"), ("D(0)", "cottontail")):
        assert rows(*order, "--prior", "dirichlet", "--strength", 8)[0]["value"] == "4/75"
    for bad in (["K"], ["cottontail", "K/L"], ["K", "-n", 3], ["cottontail", "M(k)"]):
        assert cli("expect", *bad).status == 2


def test_a_mixture_on_the_command_line(cli):
    mixture = "1/4*symmetric-dirichlet(-1, species=1) + 0.75*SymmetricDirichlet(sigma=-1, species=2)"
    result = cli("table", "species-law", "--prior", mixture, "-n", 2, "--exact", "--format", "json")
    # Two draws from a uniform split agree with probability 2/3.
    assert [row["value"] for row in json.loads(result.out)["rows"]] == ["3/4", "1/4"]
    for command in ("discover", "predict"):
        result = cli(command, "cottontail", "--prior", "1/2*dirichlet(9) + 1/2*dirichlet(90)", "--format", "json")
        assert json.loads(result.out)["prior"]["family"] == "Mixture"
