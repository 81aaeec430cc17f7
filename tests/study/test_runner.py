import json
import math
import os
import socket
import subprocess
import sys

import numpy as np
import psutil
import pytest

import exactbnp as eb

PAPER_IN_SMALL = {"settings": [2, 14], "sizes": [200], "replicates": 2}
QUICK = {"settings": [1, 13], "methods": ["chao1", "ace"], "sizes": [100], "replicates": 5, "workers": 1}


@pytest.fixture(scope="module")
def alone():
    return eb.run_study(workers=1, **PAPER_IN_SMALL)


def test_the_papers_four_methods_all_answer(alone):
    assert list(alone.methods) == ["moment", "dp-mixture", "pitman-yor", "finite-gibbs"]
    assert len(alone.fits) == 16
    assert all(fit.seen <= fit.lower <= fit.estimate <= fit.upper for fit in alone.fits)
    assert all(fit.ess >= 300 for fit in alone.fits if fit.method in ("moment", "dp-mixture"))
    assert "heuristic" in repr(alone)


def test_two_workers_give_the_same_fits(alone):
    assert eb.run_study(workers=2, **PAPER_IN_SMALL).fits == alone.fits


def test_a_dask_cluster_gives_the_same_fits(alone, tmp_path):
    from distributed import LocalCluster

    # Even with no dashboard the scheduler serves HTTP, so that is held to loopback too.
    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, local_directory=str(tmp_path), **quiet) as cluster:
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        sockets = [each for process in [psutil.Process(), *workers] for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        assert eb.run_study(cluster=cluster.scheduler_address, **PAPER_IN_SMALL).fits == alone.fits
        assert cluster.scheduler.n_tasks == 4


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("exactbnp.study.workers._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(eb.InputError, match="cannot reach a Dask scheduler"):
            eb.run_study(cluster=f"tcp://127.0.0.1:{deaf.getsockname()[1]}", **PAPER_IN_SMALL)


@pytest.mark.parametrize(("address", "words"), [("", "missing port"), ("tcp://:8786", "no host")])
def test_a_malformed_address_is_not_dialled(monkeypatch, address, words):
    class Unused:
        def __init__(self, *arguments, **options):
            pytest.fail("a client was started")

    monkeypatch.setattr("distributed.Client", Unused)
    with pytest.raises(eb.InputError, match=words):
        eb.run_study(cluster=address, **PAPER_IN_SMALL)


def test_a_fit_does_not_depend_on_what_else_is_in_the_study(alone):
    part = eb.run_study(settings=[14], methods=["dp-mixture"], sizes=[200], replicates=2, workers=1)
    assert set(part.fits) < set(alone.fits)
    assert eb.run_study(**QUICK).fits != eb.run_study(seed=2, **QUICK).fits


def test_a_killed_study_keeps_its_fits_and_ends_the_same(tmp_path, cli):
    arguments = [
        "study",
        tmp_path,
        "--setting",
        1,
        "--method",
        "ace",
        "--sizes",
        2000,
        "--replicates",
        300,
        "--workers",
        1,
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "exactbnp", *map(str, arguments)], stderr=subprocess.PIPE, text=True
    ) as run:
        next(line for line in run.stderr if line.startswith("30 of 300"))
        run.kill()
    resumed = cli(*arguments)
    assert 30 <= int(resumed.err.split()[0]) < 300
    assert resumed.err.endswith("300 of 300 data sets are done.\n")
    assert eb.load_study(tmp_path) == eb.run_study(
        settings=[1], methods=["ace"], sizes=[2000], replicates=300, workers=1
    )
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_workers_end_with_a_killed_study(tmp_path):
    arguments = ["study", tmp_path, "--setting", 1, "--method", "ace", "--replicates", 2000, "--workers", 2]
    with subprocess.Popen([sys.executable, "-m", "exactbnp", *map(str, arguments)], stderr=subprocess.PIPE) as run:
        next(line for line in run.stderr if line.startswith(b"200 of"))
        workers = [child for child in psutil.Process(run.pid).children() if "LokyProcess" in " ".join(child.cmdline())]
        run.kill()
        _, left = psutil.wait_procs(workers, timeout=20)
    assert workers
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)


def test_own_settings_and_methods_and_the_statistics():
    answers = iter([(90, 80, 99), (120, 100, 130), None, (105, 95, 110)])

    def scripted(sample, seed):
        assert sample.frequencies == {2: 100}
        if (answer := next(answers)) is None:
            raise eb.UndecidedError("no luck")
        return answer

    study = eb.run_study(
        settings={"pairs $1": lambda rng, species: np.full(species, 2)},
        methods={"mine": scripted},
        sizes=[100],
        replicates=4,
        workers=1,
    )
    (cell,) = study.cells
    assert (cell.fits, cell.failed, cell.first_failure) == (3, 1, "no luck")
    assert (cell.mean, cell.mean_error) == pytest.approx((105, 15 / math.sqrt(3)))
    assert (cell.rmse, cell.rmse_error) == pytest.approx(
        (math.sqrt(175), np.std([100, 400, 25], ddof=1) / 2 / math.sqrt(525))
    )
    assert (cell.coverage, cell.coverage_error) == pytest.approx((2 / 3, math.sqrt(2 / 27)))
    assert "no answer on 1 data sets" in repr(study)
    means, errors, coverages = study.figure().axes
    drawn = [axes.containers[0].lines[0].get_ydata()[0] for axes in (means, errors, coverages)]
    assert drawn == pytest.approx([105, math.sqrt(175), 200 / 3])


def test_a_lambda_reaches_other_processes():
    study = eb.run_study(**QUICK | {"methods": {"seen": lambda sample, seed: (sample.j, 0, math.inf)}, "workers": 2})
    assert all(fit.estimate == fit.seen for fit in study.fits)


def test_a_worker_that_dies_is_named():
    with pytest.raises(eb.ExactBNPError, match="worker process died"):
        eb.run_study(**QUICK | {"methods": {"fatal": lambda sample, seed: os._exit(1)}, "workers": 2})


@pytest.mark.parametrize("estimate", [math.nan, math.inf, 1e200])
def test_a_wild_estimate_counts_as_a_failure(estimate):
    study = eb.run_study(**QUICK | {"methods": {"wild": lambda sample, seed: (estimate, 0, 1)}})
    assert [cell.failed for cell in study.cells] == [5, 5]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"sizes": range(2, 10**12)}, "12 sizes"),
        ({"sizes": None}, "whole number"),
        ({"settings": range(1, 10**12)}, "5,000 settings"),
        ({"settings": dict.fromkeys(range(3000), "point(1)")}, "is 6,000"),
        ({"methods": None}, "must be one of"),
        ({"seed": 2**256}, "256 bits"),
    ],
)
def test_absurd_designs_are_refused(change, words):
    with pytest.raises(eb.InputError, match=words):
        eb.run_study(**QUICK | change)


def test_a_lone_size_and_a_long_seed_are_taken():
    assert eb.run_study(**QUICK | {"sizes": np.int64(50), "seed": 2**128}).sizes == [50]


def test_a_method_that_always_refuses_has_no_statistics(tmp_path):
    study = eb.run_study(tmp_path, **QUICK | {"methods": {"bad": "ace cutoff=1", "chao1": "chao1"}})
    assert [cell.mean is None for cell in study.cells] == [True, False] * 2
    assert "cutoff" in repr(eb.load_study(tmp_path))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--setting", 16], "1 to 15"),
        (["--method", "chao9"], "must be one of"),
        (["--method", "mine=ace mass=2"], "not an option"),
        (["--replicates", 1], "replicates"),
        (["--replicates", 10**6], "limit"),
        (["--sizes", "1e9"], "between"),
        (["--workers", 0], "workers"),
    ],
)
def test_the_command_refuses_bad_input_before_it_writes(cli, tmp_path, arguments, words):
    outcome = cli("study", tmp_path / "out", *arguments)
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert words in outcome.err


def test_the_command_takes_definitions(cli, tmp_path):
    chosen = ["--setting", "3,13", "--setting", "two=0.5 point(1) + 0.5 point(4)", "--method", "j2=jackknife order=2"]
    outcome = cli(
        "study", tmp_path, *chosen, "--sizes", 300, "--replicates", 2, "--workers", 1, "--cells", "--format", "json"
    )
    rows = json.loads(outcome.out)["rows"]
    assert [(row["setting"], row["method"], row["fits"]) for row in rows] == [
        (name, "j2", 2) for name in ("3", "13", "two")
    ]
