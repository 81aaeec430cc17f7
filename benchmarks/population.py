"""Time the estimators of population size.

    python -m benchmarks.population [FILE...]             the bundled data sets, and any files of counts
    python -m benchmarks.population --default [FILE...]   the default command on those files and on simulated tables
    python -m benchmarks.population --study FOLDER        the whole study on two workers, into a new folder

Each data set gets a fresh process, which loads the compiled samplers before the clock starts. Its peak memory
covers all four methods. A first call for each cutoff M of `moment` also finds Jeffreys' constants.
"""

import argparse
import multiprocessing
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import psutil
from scipy import stats

import exactbnp as eb
from benchmarks.harness import command_time, heading, resident_peak_mib, row, seconds, timed

SAMPLERS, SUMS = ("dp-mixture", "moment"), ("finite-gibbs", "gnedin")
DEFAULT_TARGET = 5


def warm_up():
    eb.compare_population_sizes(eb.datasets.load("cottontail"), [*SAMPLERS, *SUMS], alpha=-1, tolerance=1)


def measure(sample):
    """The time of each default fit, the samplers' effective samples a second, and the peak memory."""
    warm_up()
    cells = []
    for method in (*SAMPLERS, *SUMS):
        elapsed, sizes = timed(lambda: eb.compare_population_sizes(sample, [method], seed=1), budget=0.5, most=3)
        cells.append(seconds(elapsed) + ("" if sizes else ", no answer"))
        if method in SAMPLERS:
            cells.append(f"{sizes[method].ess / elapsed:,.1f}" if sizes else "")
    return [*cells, f"{resident_peak_mib():.0f} MiB"]


def fits(files):
    samples = {name: eb.datasets.load(name) for name in eb.datasets.names()}
    samples |= {file.stem: eb.read_sample(file) for file in files}
    heading("Data", "j", "Frequencies", "dp-mixture", "ESS/s", "moment", "ESS/s", *SUMS, "Peak memory")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, sample in sorted(samples.items(), key=lambda item: item[1].j):
            row(name, f"{sample.j:,}", len(sample.counts), *pool.apply(measure, (sample,)))

    heading("Command", "Whole process")
    for arguments in (["cottontail"], ["traffic"], ["traffic", "--method", "chao1"], ["traffic", "--method", "all"]):
        row(f"exactbnp population {' '.join(arguments)}", seconds(command_time("population", *arguments, "--seed", 1)))


def simulated_tables(folder):
    """Frequency tables of N species whose Poisson rates are 1,000 quantiles of a law."""
    grid = (np.arange(1000) + 0.5) / 1000
    laws = {f"even {rate}": np.full(1000, rate) for rate in (1, 5, 15)}
    laws |= {"log-normal": stats.lognorm.ppf(grid, 1.5), "two rates": np.where(grid < 0.8, 0.5, 7)}
    for (name, rates), power in product(laws.items(), (4, 5, 7, 10)):
        chances = stats.poisson.pmf(np.arange(400)[:, None], rates).mean(axis=1)
        counts = np.random.default_rng(power).multinomial(10**power, chances / chances.sum())
        file = Path(folder, f"{name}, N = 1e{power}.csv")
        file.write_text("frequency,count\n" + "".join(f"{k},{f}\n" for k, f in enumerate(counts) if k and f))
        yield file


def default_command(files):
    heading("Data", "j", f"Whole process, the slowest of three seeds (target {DEFAULT_TARGET} s)")
    with tempfile.TemporaryDirectory() as folder:
        for file in [*files, *simulated_tables(folder)]:
            slowest = max(command_time("population", file, "--seed", seed, most=1) for seed in (1, 2, 3))
            row(
                file.stem,
                f"{eb.read_sample(file).j:,}",
                seconds(slowest) + (", missed" if slowest > DEFAULT_TARGET else ""),
            )


def study(folder):
    start, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", "exactbnp", "study", folder, "--workers", "2"]) as process:
        while (status := process.poll()) is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
            time.sleep(0.25)
    elapsed = time.perf_counter() - start
    if status:
        sys.exit(status)
    stored = eb.run_study(folder).fits
    heading("Fits", "Failed", "Wall time", "Peak memory, all processes", *(f"Median ESS, {name}" for name in SAMPLERS))
    sizes = [statistics.median(fit.ess for fit in stored if fit.method == name and fit.ess) for name in SAMPLERS]
    failed = sum(fit.failure is not None for fit in stored)
    row(len(stored), failed, seconds(elapsed), f"{peak / 2**20:.0f} MiB", *map(round, sizes))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--study", type=Path, metavar="FOLDER")
    parser.add_argument("--default", action="store_true")
    arguments = parser.parse_args()
    if arguments.study and arguments.study.exists():
        parser.error(f"{arguments.study} exists, and a study that carries on would not be timed whole")
    warm_up()  # so that numba's cache is there
    if arguments.study:
        study(arguments.study)
    elif arguments.default:
        default_command(arguments.files)
    else:
        fits(arguments.files)


if __name__ == "__main__":
    main()
