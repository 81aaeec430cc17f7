"""The note's theorems: each certificate is of the statement that is printed, and no altered statement is proved."""

import json
from dataclasses import replace

import pytest

import exactbnp as eb
from exactbnp.note import proofs
from exactbnp.proof.kernel.checker import digest
from exactbnp.proof.prover import by_proof
from exactbnp.theorems.claims_file import read_claims

CLAIMS = {claim.name: claim for claim in read_claims(proofs.THEOREMS).claims}
SLIPS = {
    "eq2": [("(k - alpha)", "(k + alpha)"), ("V(n + 1, j)", "V(n + 1, j + 1)")],
    "theorem1": [("m - k + 1))", "m - k))"), ("n - j*alpha", "j*alpha - n"), ("NewMass", "D")],
    "eq5": [("-gamma)", "gamma)"), ("(l, 0, n)", "(l, 1, n)")],
    "eq6": [("- i + alpha", "- i"), ("(i, 1, k)", "(i, 1, k - 1)"), ("(l, 0,", "(l, 1,")],
    "proposition4": [("k + 1 - i", "k - i"), ("rf(theta + n + 1, m)", "rf(theta + n, m)")],
    "remark5-gibbs": [("j + m - k + 1", "j + m - k"), ("(l, 1, m - k)", "(l, 1, m - k + 1)")],
    "remark5": [("m - k + 1, alpha", "m - k, alpha"), ("m - k + 1, alpha", "m - k + 1, 1")],
    "u0": [("theta + alpha + n", "theta + n")],
    "proposition6": [("(k, 1, n + m)", "(k, 1, m)"), ("(k, 1, n + m)", "(k, 0, n + m)")],
    "matlab": [("theta + n + sigma", "theta + n - sigma"), ("OldMass", "NewMass")],
}


@pytest.fixture(scope="module")
def theorems():
    return proofs.prove_theorems()


@pytest.fixture
def verify(cli, theorems, monkeypatch):
    """The command, without proving everything again."""
    monkeypatch.setattr(proofs, "prove_theorems", lambda: theorems)
    return lambda *options: cli("verify", "--alpha", "1/2", "--theta", "1", "-m", "1", *options)


def test_each_saved_certificate_proves_what_is_printed(verify, cli, tmp_path):
    outcome = verify("--detail", "--certificates", tmp_path)
    assert outcome.status == 0
    assert {file.stem for file in tmp_path.iterdir()} == set(SLIPS) == set(CLAIMS) - {"remark2"}
    blocks = {block.partition(":")[0]: block for block in outcome.out.split("\n\n")}
    for file in tmp_path.iterdir():
        checked = cli("check", file)
        assert checked.status == 0
        assert checked.out.startswith(f"proved: {CLAIMS[file.stem].statement}\n")
        assert all(line in blocks[file.stem] for line in checked.out.splitlines())
        # Version 3 is a claim about the process; (5) alone is plain algebra.
        assert json.loads(file.read_text())["version"] == (2 if file.stem == "eq5" else 3)


def test_json_has_the_statements_and_the_counterexample_of_2012(verify):
    rows = {row["name"]: row for row in json.loads(verify("--format", "json").out)["rows"]}
    assert "1 <= k <= m" in rows["proof:theorem1"]["conditions"]
    assert rows["proof:theorem1"]["statement"] in verify("--format", "csv", "--detail").out
    # With one individual under PitmanYor(1/2, 1), a new species has probability 3/4 and then a repeat of it 1/6.
    assert rows["proof:remark2"]["counterexample"].items() >= {"m": "1", "value": "0", "truth": "1/8"}.items()


def test_certificates_need_proofs(verify, tmp_path):
    assert verify("--no-proofs", "--certificates", tmp_path).status == 2


@pytest.mark.parametrize(("name", "right", "wrong"), [(name, *slip) for name in SLIPS for slip in SLIPS[name]])
def test_an_altered_statement_is_refuted_and_its_proof_fails(theorems, name, right, wrong):
    claim = CLAIMS[name]
    assert claim.statement.count(right) == 1
    altered = replace(claim, lhs=claim.lhs.replace(right, wrong), rhs=claim.rhs.replace(right, wrong))
    verdict = altered.decide(60.0)
    assert (verdict.status, proofs.finding_of(altered, verdict).status) == ("refuted", "FAILED")
    forged = {key: value for key, value in theorems[name].certificate.items() if key != "sha256"}
    forged |= {"lhs": altered.lhs, "rhs": altered.rhs}
    assert not eb.check(forged | {"sha256": digest(forged)})


def test_the_search_alone_does_not_prove_the_formula_of_2012():
    claim = replace(CLAIMS["theorem1"], rhs=CLAIMS["theorem1"].rhs.replace("m - k + 1))", "m - k))"))
    assert by_proof(claim.stated().claim, 60.0).status == "undecided"


def test_a_theorem_that_is_not_as_expected_fails_the_command(cli, monkeypatch, tmp_path):
    (path := tmp_path / "t.toml").write_text('version = 1\n[[claim]]\nname = "a"\nstatement = "1 = 1"\nholds = false')
    monkeypatch.setattr(proofs, "THEOREMS", path)
    outcome = cli("verify", "--alpha", "1/2", "--theta", "1", "-m", "0")
    assert (outcome.status, outcome.out.count("FAILED")) == (1, 2)
