import csv
import io
import json

import pytest


def test_json_says_that_the_values_are_fitted(cli):
    result = json.loads(cli("fit", "naegleria_aerobic", "--format", "json").out)
    assert result["kind"] == "fitted"
    # BNPvegan's fit.
    assert {row["parameter"]: float(row["value"]) for row in result["rows"]} == pytest.approx(
        {"alpha": 0.6685, "theta": 46.2425}, rel=2e-4
    )
    assert all(isinstance(row["log_likelihood"], str) for row in result["rows"])


def test_a_comparison_in_csv(cli):
    outcome = cli("fit", "cottontail", "--compare", "--format", "csv")
    gaps = {row["family"]: row["delta_aic"] for row in csv.DictReader(io.StringIO(outcome.out))}
    # The three reach the same Dirichlet process, two of them with a parameter to spare.
    assert (gaps["Dirichlet"], gaps["PitmanYor"], gaps["NGG"]) == ("0.00", "2.00", "2.00")
    assert "boundary alpha = 0" in outcome.err


def test_a_given_parameter_is_held(cli):
    result = json.loads(cli("fit", "traffic", "--prior", "ngg", "--alpha", "1/3", "--format", "json").out)
    assert (result["rows"][0]["value"], result["rows"][0]["standard_error"]) == ("1/3", None)
    assert result["held"] == {"alpha": "1/3"}


def test_a_site_without_a_maximum_is_named_and_the_others_are_fitted(cli, tmp_path):
    path = tmp_path / "sites.csv"
    path.write_text("species,north,south\nash,9,1\nelm,1,1\noak,1,1\nyew,2,0\n")
    result = json.loads(cli("fit", path, "--layout", "species-in-rows", "--format", "json").out)
    assert {row["site"] for row in result["rows"]} == {"north"}
    assert any(remark.startswith("south: every species") for remark in result["remarks"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--compare", "--prior", "ngg"], "--compare"),
        (["--prior", "symmetric-dirichlet", "--species", "3"], "does not allow"),
        (["--beta", "2"], "beta is not a parameter"),
    ],
)
def test_bad_options(cli, options, message):
    outcome = cli("fit", "traffic", *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_all_singletons_are_refused(cli, tmp_path):
    path = tmp_path / "singletons.csv"
    path.write_text("frequency,count\n1,40\n")
    outcome = cli("fit", path)
    assert outcome.status == 2
    assert "no interior maximum" in outcome.err
