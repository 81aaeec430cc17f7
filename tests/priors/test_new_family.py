"""A family that is one new file and one export works everywhere, with no other edit."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import exactbnp as eb

# Dirichlet's prior by its odds of a repeat at the second draw, so that more of the parameter gives fewer species.
SOURCE = """
from gmpy2 import mpq

from exactbnp.families import Range, family, parameter
from exactbnp.priors.base import Prior


@family("sticky", examples=[(1,), ("7/11",), (20,)])
class Sticky(Prior):
    alpha = mpq(0)
    odds: mpq = parameter("The odds of a repeat", Range(0), aliases=("omega",))

    def ratio(self, ar, n, j, m, l):
        theta = 1 / ar.scalar(self.odds)
        return ar.rising(theta, l, 0) / ar.rising(theta + n, m)

    def predictive_rule(self, n, j):
        return 1 / (1 + n * self.odds), self.odds / (1 + n * self.odds)
"""


def package_with(source, folder):
    shutil.copytree(Path(eb.__file__).parent, folder / "exactbnp")
    (folder / "exactbnp" / "priors" / "sticky.py").write_text(source)
    with (folder / "exactbnp" / "__init__.pyi").open("a") as exports:
        exports.write("from .priors.sticky import Sticky as Sticky\n")
    return lambda *arguments: subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return package_with(SOURCE, tmp_path_factory.mktemp("family"))


def test_python_knows_it(python):
    program = """if True:
        import exactbnp as eb, pytest
        sample = eb.datasets.load("cottontail")
        with pytest.raises(eb.InputError, match="odds = 0 must satisfy odds > 0"):
            eb.Sticky(0)
        odds, theta = eb.fit(sample, eb.Sticky).prior.odds, eb.fit(sample, eb.Dirichlet).prior.theta
        assert float(odds * theta) == pytest.approx(1, 1e-3)
        assert eb.calibrate(eb.Sticky, 2, "5/4").odds == 3
        assert eb.reference_table("V", prior="sticky", odds=3, n=2, j=1)[0]["value"] * 4 == 3
        assert eb.audit("1/(1 + (n + m)*omega)", "discovery", "k = 0").status == "proved"
        assert eb.audit("1/(1 + n*odds)", "discovery", "k = 0", prior=eb.Sticky, seconds=1).status == "refuted"
        assert "Sticky(odds=20)" in eb.verify(m=1, proofs=False).priors
    """
    result = python("-c", program)
    assert result.returncode == 0, result.stderr


def test_the_commands_know_it(python):
    result = python(
        "-m", "exactbnp", "discover", "cottontail", "--prior", "sticky", "--omega", "1/8", "--exact", "--format", "json"
    )
    assert json.loads(result.stdout)["rows"][0]["value"] == "4/75"
    assert "For sticky: The odds of a repeat" in " ".join(python("-m", "exactbnp", "table", "--help").stdout.split())


def test_the_conformance_suite_takes_it(python):
    suite, tests = Path(__file__).with_name("test_conformance.py"), Path(__file__).parents[1]
    chosen = "Sticky and (statistics or partitions) or every_public"
    result = python("-m", "pytest", "-q", "-p", "no:cacheprovider", "-o", f"pythonpath={tests}", suite, "-k", chosen)
    assert "5 passed" in result.stdout, result.stdout


def test_a_slip_in_its_v_is_found(tmp_path):
    python = package_with(SOURCE.replace("theta = 1 /", "theta = 2 /"), tmp_path)
    assert (
        python("-m", "exactbnp", "verify", "--prior", "sticky", "--odds", "1", "-m", "1", "--no-proofs").returncode == 1
    )


def test_a_class_with_no_rule_is_not_compared_with_itself():
    class Unchecked(eb.Prior):
        alpha = eb.Dirichlet(1).alpha
        ratio = staticmethod(eb.Dirichlet(1).ratio)

    with pytest.raises(eb.InputError, match="no predictive_rule"):
        eb.verify(Unchecked(), proofs=False)
    assert eb.verify(eb.Gibbs(0, Unchecked().V), m=1, proofs=False).ok
