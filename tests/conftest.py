from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from exactbnp import families
from exactbnp.cli.app import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def sandbox(tmp_path, monkeypatch):
    """For examples, which may write a file or declare a family that other tests must not see."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(families, "_FAMILIES", {each.name: each for each in families.all_families()})


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run `exactbnp` in this process: cli("stirling", 4, "--alpha", "1/2")."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call
