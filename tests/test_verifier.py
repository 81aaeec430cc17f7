import ast
import json
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

import exactbnp as eb
from exactbnp.oracle import enumeration
from exactbnp.oracle.urn import Urn

PACKAGE = Path(eb.__file__).parent


@pytest.fixture(scope="module")
def default():
    return eb.verify()


def test_the_note_holds_apart_from_two_misprints(default):
    assert default.ok
    others = {f.name for f in default.findings if f.status not in ("checked", "proved")}
    assert others == {"prop4-proof-printed", "prop6-proof-printed", "proof:remark2"}
    assert all(f.cases > 100 for f in default.findings if f.status == "checked")
    assert all("proved for all" in f.outcome and f.cases is None for f in default.findings if f.status == "proved")
    assert sum(f.status == "proved" for f in default.findings) >= 8


def test_the_summary_fits_a_screen(default):
    lines = repr(default).splitlines()
    assert len(lines) <= 21  # a terminal's table has three more
    assert max(map(len, lines)) <= 98  # and is two columns wider
    assert sum(line.endswith("proved for all") for line in lines) == 10
    assert sum(line.endswith("misprint") for line in lines) == 2
    assert f"checked on {sum(f.cases for f in default.findings if f.status == 'checked')} cases" in repr(default)


def test_the_smallest_counterexamples(default):
    # With one individual under PitmanYor(1/2, 1), a new species has probability 3/4 and then a repeat of it 1/6.
    smallest = {"prior": "PitmanYor(alpha=1/2, theta=1)", "frequencies": "{1: 1}", "value": "0"}
    assert default["prop4-proof-printed"].counterexample == smallest | {"m": 1, "k": 1, "truth": "1/8"}
    assert default["prop6-proof-printed"].counterexample == smallest | {"m": 0, "truth": "1/4"}


@pytest.mark.parametrize("prior", [eb.PitmanYor(0.2, 30), eb.Gnedin(0.3), eb.NGG(0.4, 3)], ids=repr)
def test_a_users_own_prior_sample_and_m(prior):
    result = eb.verify(prior, eb.datasets.load("cottontail"), 9, proofs=False)
    assert result.ok
    assert result["eq4"].scope == "1 prior, n = 142, j = 76, m = 9"
    assert result["eq4"].cases == 18
    assert result["eq7"].status == ("checked" if isinstance(prior, eb.PitmanYor) else "no cases")


def test_what_cannot_be_enumerated_is_refused():
    with pytest.raises(eb.LimitError, match="m = 41"):
        eb.verify(m=range(10**20))
    with pytest.raises(eb.InputError, match="does not allow"):
        eb.verify(eb.SymmetricDirichlet(-1, 3), eb.datasets.load("cottontail"))


def test_the_enumeration_imports_nothing_but_the_urn():
    tree = ast.parse(Path(enumeration.__file__).read_text())
    modules = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in ast.walk(tree) if isinstance(node, ast.Import) for name in node.names]
    assert "gmpy2" in modules
    assert [module for module in modules if module.startswith("exactbnp")] == ["exactbnp.oracle.urn"]


def test_carrying_expected_counts_equals_listing_every_table(monkeypatch):
    def after():
        return next(islice(enumeration.outcomes(Urn(eb.Gnedin(3, 5)), {1: 2, 3: 1}), 5, None))

    listed = after()
    monkeypatch.setattr(enumeration, "MAX_STATES", 0)
    carried = after()
    assert (listed.states is None, carried.states is None) == (False, True)
    assert (listed.law, listed.counts) == (carried.law, carried.counts)


@pytest.mark.parametrize(
    ("file", "right", "wrong", "claim"),
    [
        ("formulas/tagged.py", "whole_sum(m - t, r, e, picked)", "sum_of_V_times_S(m - t, r, e, m - t)", "eq4"),
        ("formulas/discovery.py", "first=1, last=m - k)", "first=1, last=m - k + 1)", "remark2"),
        ("formulas/tagged.py", "shift=-i, alphas=1", "shift=-i, alphas=-1", "eq6"),
        ("formulas/tagged.py", "gain + power", "gain", "eq6"),
        ("formulas/discovery.py", "weight(m - k + 1)", "weight(m - k)", "remark5"),
        ("recurrences/triangle.py", "repeat(-direction * lattice.step)", "repeat(direction * lattice.step)", "eq5"),
        ("priors/pitman_yor.py", "(self.j + first)", "self.j", "own-route"),
        (
            "priors/pitman_yor.py",
            "theta = ar.scalar(self.alpha), ar.scalar(self.theta)",
            "theta = self.alpha, self.theta + 1",
            "eq1",
        ),
    ],
    ids=["limit", "published limit", "sign", "index", "shortfall index", "stirling sign", "closed form", "coefficient"],
)
def test_a_slip_in_the_library_makes_the_verifier_fail(tmp_path, file, right, wrong, claim):
    shutil.copytree(PACKAGE, tmp_path / "exactbnp", ignore=shutil.ignore_patterns("__pycache__"))
    source = tmp_path / "exactbnp" / file
    assert source.read_text().count(right) == 1
    source.write_text(source.read_text().replace(right, wrong))
    command = [sys.executable, "-m", "exactbnp", "verify", "--no-proofs", "-m", "0..2", "--format", "json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1, result.stderr
    assert claim in {row["name"] for row in json.loads(result.stdout)["rows"] if row["status"] == "FAILED"}
