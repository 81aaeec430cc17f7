import json

import pytest

import exactbnp as eb

TOMATO = eb.datasets.load("tomato_flower")


@pytest.fixture
def run(cli):
    def as_json(*arguments):
        outcome = cli(*arguments, "--format", "json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return as_json


def cells(row, *names):
    return [str(row[name]) for name in names]


def printed(estimate):
    return list(map(str, estimate.rounded()))


def test_the_default_is_the_forecast(run):
    forecast, result = eb.forecast(TOMATO), run("predict", "tomato_flower", "-m", "1000,1e12")
    assert (result["kind"], result["prior"]) == ("fitted", None)
    for row in result["rows"]:
        assert cells(row, "new_species", "lower", "upper") == printed(forecast.new_species(row["m"]))
        assert float(row["total_species"]) == pytest.approx(TOMATO.j + float(row["new_species"]), rel=0.05)
        assert cells(row, "population_species", "population_lower", "population_upper") == printed(
            forecast.total_species()
        )
    old, new = (
        run("discover", "tomato_flower", "-m", 900, "-k", 2, "--part", part)["rows"][0] for part in ("old", "new")
    )
    assert float(old["value"]) + float(new["value"]) == pytest.approx(forecast.discovery(900, 2).estimate, abs=0.002)


@pytest.mark.parametrize("option", [["--exact"], ["--published"], ["--digits", "5"]])
def test_options_that_need_a_prior_say_that_one_is_fitted(cli, option):
    assert f"{option[0]} needs a prior" in cli("discover", "cottontail", *option).out


def test_a_fitted_prior_has_wider_intervals_than_a_given_one(run):
    fitted = run("predict", "naegleria_aerobic", "--prior", "pitman-yor", "-m", 5000)
    parameters = "--alpha", fitted["prior"]["alpha"], "--theta", fitted["prior"]["theta"]
    (wide,), (narrow,) = fitted["rows"], run("predict", "naegleria_aerobic", *parameters, "-m", 5000)["rows"]
    assert wide["new_species"] == narrow["new_species"]
    assert wide["lower"] < narrow["lower"] - 50 < narrow["upper"] + 50 < wide["upper"]
    assert "forecast" not in wide


def test_a_rejected_prior_is_shown_beside_the_forecast(cli, run):
    result = run("predict", "tomato_flower", "--prior", "dirichlet")
    assert result["prior"]["rejected"]
    assert "reject" in result["warnings"][0]
    beside = cells(result["rows"][0], "forecast", "forecast_lower", "forecast_upper")
    assert beside == printed(eb.forecast(TOMATO).new_species(TOMATO.n))
    assert "forecast" in run("discover", "tomato_flower", "--prior", "dirichlet")["rows"][0]
    assert "by the forecast" in cli("fit", "tomato_flower", "--prior", "dirichlet").out
    assert "reject" in cli("expect", "tomato_flower", "K", "--prior", "dirichlet").out


@pytest.mark.parametrize("prior", [[], ["--prior", "dirichlet"], ["--prior", "dirichlet", "--theta", "1"]])
def test_a_site_past_the_coverage_is_rarefied(run, tmp_path, prior):
    (path := tmp_path / "counts.csv").write_text("species,count\nu,50\nv,50\n")
    result = run("predict", path, "--coverage", "0.9", *prior)
    # Four individuals miss the fifth one's species with chance (50 49 48 47) / (99 98 97 96) = 0.06, and three 0.12.
    assert cells(result["rows"][0], "m", "rarefied_size") == ["0", "4"]
    assert "already past" in result["remarks"][0]


def test_the_draws_for_a_coverage_reach_it(run):
    (row,) = run("predict", "tomato_flower", "--coverage", "0.8")["rows"]
    assert 0.8 <= eb.forecast(TOMATO).coverage(row["m"]).estimate < 0.82


@pytest.mark.parametrize("command", [["predict"], ["predict", "--prior", "pitman-yor"], ["discover"], ["diversity"]])
def test_removed_singletons_are_named_in_every_format(cli, tmp_path, command):
    (path := tmp_path / "denoised.csv").write_text("frequency,count\n2,60\n3,35\n4,20\n90,3\n")
    assert "no singletons" in cli(*command, path).out
    assert all("no singletons" in cli(*command, path, "--format", form).err for form in ("json", "csv", "latex"))
    assert "no singletons" not in cli(*command, path, "--unfiltered").out
