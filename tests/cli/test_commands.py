import csv
import io
import json
from fractions import Fraction
from math import comb

import pytest
from gmpy2 import mpq
from textbook import rising

from exactbnp.cli.app import build

HEADLINE = "discover naegleria_aerobic --prior pitman-yor --alpha 0.67 --theta 46.3 -m 250,500 -k 0..4 --exact"


@pytest.fixture
def as_json(cli):
    def call(line):
        outcome = cli(*line.split(), "--format", "json")
        assert (outcome.status, outcome.err) == (0, "")
        return json.loads(outcome.out)

    return call


@pytest.fixture
def one_individual(tmp_path):
    (path := tmp_path / "one.csv").write_text("frequency,count\n1,1\n")
    return path


def test_the_main_job(cli, as_json):
    result = as_json(HEADLINE)
    assert [(row["m"], row["k"]) for row in result["rows"]] == [(m, k) for m in (250, 500) for k in range(5)]
    alpha, theta, n, j, m = Fraction(67, 100), Fraction(463, 10), 959, 473, 250
    new = [(theta + j * alpha) * comb(m, k) * rising(1 - alpha, k) * rising(theta + alpha + n, m - k) for k in (0, 1)]
    expected = [new[0], new[1] + 346 * (1 - alpha) * rising(theta + n - 1 + alpha, m)]
    assert [mpq(row["value"]) for row in result["rows"][:2]] == [x / rising(theta + n, m + 1) for x in expected]
    assert (result["kind"], result["prior"]["fitted"]) == ("exact", False)
    table = cli(*HEADLINE.split()).out
    assert all(row["value"] in table for row in result["rows"])


def test_published_beside_corrected(as_json, one_individual):
    rows = as_json(f"discover {one_individual} --alpha 1/2 --theta 1 -m 1 -k all --published --exact")["rows"]
    assert [(row["published"], row["value"], row["relative_error"]) for row in rows] == [
        ("5/8", "5/8", "0"),
        ("1/8", "1/4", "1/2"),
        ("1/8", "1/8", "0"),
    ]


def test_parts_and_digits(cli, one_individual):
    outcome = cli(
        *f"discover {one_individual} --alpha 0.5 --theta 1 -m 1 -k 1 --part new --digits 4 --format csv".split()
    )
    assert list(csv.DictReader(io.StringIO(outcome.out))) == [{"m": "1", "k": "1", "value": "0.1250"}]
    assert "certified to 4" in outcome.err


def test_without_parameters_it_fits_and_says_so(cli, as_json):
    assert "fitted" in cli("discover", "tomato_flower", "-m", 517).out
    result = json.loads(cli("discover", "tomato_flower", "--prior", "pitman-yor", "-m", 517, "--format", "json").out)
    assert result["prior"]["fitted"]
    assert float(result["rows"][0]["value"]) == pytest.approx(0.5280, abs=2e-4)


def test_each_site_gets_its_own_rows(as_json, tmp_path):
    (path := tmp_path / "sites.csv").write_text("species,north,south\na,3,0\nb,1,1\nc,0,1\n")
    for command, column, values in [("discover", "value", ["1/5", "1/3"]), ("predict", "coverage", ["4/5", "2/3"])]:
        rows = as_json(f"{command} {path} --prior dirichlet --theta 1 -m 0 --exact")["rows"]
        assert [(row["site"], row[column]) for row in rows] == list(zip(["north", "south"], values, strict=True))
    assert {row["site"] for row in as_json(f"verify {path} -m 1 --no-proofs")["rows"]} == {"north", "south"}


def test_predict(as_json):
    row = as_json("predict tomato_flower --alpha 0.612 --theta 741 -m 517 --interval hpd")["rows"][0]
    assert (row["lower"], row["upper"]) == (258, 304)
    row = as_json("predict cottontail --prior dirichlet --theta 50 --coverage 0.9 --exact")["rows"][0]
    assert (row["m"], row["coverage"]) == (450 - 142, "9/10")


def test_stirling(as_json):
    def values(arguments):
        return [row["value"] for row in as_json("stirling " + arguments)["rows"]]

    assert values("5 2") == ["50"]
    assert values("3 --alpha -1") == ["0", "6", "6", "1"]
    assert values("2 --alpha 1/2 --r 1 --triangle") == ["1", "1", "1", "2", "5/2", "1"]
    assert values("30 1 --digits 3") == ["8.84e+30"]


def test_datasets(cli, as_json, tmp_path):
    assert {row["name"]: row["source"] for row in as_json("datasets")["rows"]}["traffic"] == "Simar 1976"
    (path := tmp_path / "copy.csv").write_text(cli("datasets", "cottontail", "--format", "csv").out)
    result = as_json(f"discover {path} --alpha 0 --theta 1")
    assert (result["n"], result["j"]) == (142, 76)


def test_verify_in_detail_prints_one_line_for_each_claim(cli, as_json):
    arguments = "verify cottontail --alpha 0.3 --theta 20 -m 0..2 --no-proofs"
    outcome, rows = cli(*arguments.split(), "--detail"), as_json(arguments)["rows"]
    assert outcome.status == 0
    for row in rows:
        assert any(row["what"] in line and row["outcome"] in line for line in outcome.out.splitlines())


@pytest.mark.parametrize(
    "line",
    [
        "discover cottontail -m 0..200..100",
        "discover naegleria_aerobic -m 1e12",
        "discover cottontail -m 5,50 -k 0..9",
        "discover cottontail -m 3 -k all --published",
        "predict cottontail",
        "stirling 8 --alpha 1/2 --triangle",
    ],
)
def test_figures(cli, line, tmp_path):
    assert cli(*line.split(), "--plot", tmp_path / "figure.png").status == 0
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("discover traffic --alpha 1.5 --theta 1", "alpha = '1.5' must satisfy 0 <= alpha < 1"),
        ("discover traffic --alpha nan --theta 1", "alpha = 'nan'"),
        ("discover traffic --alpha 0.5", "--theta is missing"),
        ("discover traffic --prior gnedin --alpha 0.5", "--alpha does not apply"),
        ("discover traffic --prior symmetric-dirichlet --alpha -1 --species 10", "j = 1621"),
        ("discover traffic --prior polya", "must be one of pitman-yor"),
        ("discover traffic --prior 1/2*dirichlet(1)", "add up to 1/2"),
        ("discover traffic --prior dirichlet(1)-gnedin(1)", "weighted sum"),
        ("discover traffic --prior dirichlet(1,2)", "must have the parameters theta"),
        ("discover traffic --prior dirichlet(__import__('os'))", "finite rational"),
        ("discover traffic --prior dirichlet(1) --theta 2", "its own parameters"),
        ("discover traffic --prior ngg --alpha 0.5 --beta 1 --exact", "digits"),
        ("discover traffic -m -3", "m = -3 must be a whole number"),
        ("discover traffic -m 2.5", "m = '2.5'"),
        ("discover traffic -k 5..2", "rising order"),
        ("discover traffic -k 0..1e15", "limit"),
        ("discover traffic -m 1e12 --exact", "--digits"),
        ("discover traffic --exact --digits 5", "exclude"),
        ("discover traffic --plot figure.txt", ".png"),
        ("discover no-such-file.csv", "no-such-file.csv"),
        ("predict traffic --level 95", "between 0 and 1"),
        ("datasets nothing", "must be one of naegleria_aerobic"),
        ("stirling 1e7 --alpha 1/3", "limit"),
        ("verify --prior gnedin", "needs its parameters"),
    ],
)
def test_bad_input_ends_with_status_2_and_the_cause(cli, line, message):
    outcome = cli(*line.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize("name", [command.name for command in build().registered_commands])
def test_every_help_has_examples(cli, name):
    assert f"exactbnp {name}" in cli(name, "--help").out.partition("Examples:")[2]


def test_lists_repeat_and_take_no_thousands_separator(cli, as_json):
    rows = as_json("discover cottontail -m 10 -m 5,7 -k 1 -k 0")["rows"]
    assert [(row["m"], row["k"]) for row in rows] == [(m, k) for m in (10, 5, 7) for k in (1, 0)]
    assert "thousands separator" in cli("discover", "cottontail", "-m", "1,000").err


def test_a_site_that_cannot_be_fitted_does_not_hide_the_others(cli, as_json, tmp_path):
    (path := tmp_path / "sites.csv").write_text("species,north,south\noak,5,1\nelm,1,1\nash,2,1\n")
    result = as_json(f"discover {path} --prior pitman-yor --layout species-in-rows")
    assert ([row["site"] for row in result["rows"]], list(result["left_out"])) == (["north"], ["south"])
    assert "--pool" in cli("discover", path, "--exact", "--layout", "species-in-rows", "--site", "south").err


def test_an_interval_past_the_limit_is_left_out_unless_it_is_asked_for(cli, as_json, monkeypatch):
    # As for a family that has means at any m, but must list its law.
    monkeypatch.setattr("exactbnp.posterior.counts.new_species_bounds", lambda *_: None)
    line = "predict tomato_flower --alpha 0.6 --theta 741 -m"
    assert [row["lower"] is None for row in as_json(f"{line} 10,1e12")["rows"]] == [False, True]
    refused = cli(*line.split(), "1e12", "--interval", "hpd")
    assert (refused.status, "--interval none" in refused.err) == (2, True)


@pytest.mark.parametrize("line", ["fit cottontail --compare", "discover cottontail -m 0..50..10 -k 1,2"])
def test_more_figures(cli, line, tmp_path):
    assert cli(*line.split(), "--plot", tmp_path / "figure.svg").status == 0
    assert "<svg" in (tmp_path / "figure.svg").read_text()
