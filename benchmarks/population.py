"""Time the estimators of population size.

python -m benchmarks.population [FILE...]    the bundled data sets, and any files of counts
python -m benchmarks.population --study      the whole study on two workers: wall time, memory and ESS
"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import exactbnp as eb
from benchmarks.harness import command_time, heading, row, seconds, timed

SAMPLERS = ("dp-mixture", "moment")


def fit(sample, method):
    return timed(lambda: eb.population_size(sample, method, seed=1), budget=0.5, most=3)


def fits(files):
    samples = {name: eb.datasets.load(name) for name in eb.datasets.names()}
    samples |= {Path(file).stem: eb.read_sample(file) for file in files}
    eb.compare_population_sizes(samples["cottontail"], SAMPLERS)  # compile, or load the cache
    heading("Data", "j", "Frequencies", "dp-mixture", "ESS/s", "moment", "ESS/s", "finite-gibbs", "gnedin")
    for name, sample in sorted(samples.items(), key=lambda item: item[1].j):
        cells = []
        for method in SAMPLERS:
            elapsed, size = fit(sample, method)
            cells += [seconds(elapsed), f"{size.ess / elapsed:,.0f}"]
        cells += [seconds(fit(sample, method)[0]) for method in ("finite-gibbs", "gnedin")]
        row(name, f"{sample.j:,}", len(sample.counts), *cells)

    heading("Command", "Whole process")
    for arguments in (["cottontail"], ["traffic"], ["traffic", "--method", "chao1"], ["traffic", "--method", "all"]):
        row(f"exactbnp population {' '.join(arguments)}", seconds(command_time("population", *arguments, "--seed", 1)))


def study():
    with tempfile.TemporaryDirectory() as folder:
        start, peak = time.perf_counter(), 0
        command = [sys.executable, "-m", "exactbnp", "study", folder, "--workers", "2"]
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
                time.sleep(0.25)
        elapsed = time.perf_counter() - start
        stored = eb.run_study(folder).fits
    heading("Fits", "Failed", "Wall time", "Peak memory, all processes", *(f"Median ESS, {name}" for name in SAMPLERS))
    sizes = [statistics.median(fit.ess for fit in stored if fit.method == name and fit.ess) for name in SAMPLERS]
    failed = sum(fit.failure is not None for fit in stored)
    row(len(stored), failed, seconds(elapsed), f"{peak / 2**20:.0f} MiB", *map(round, sizes))


if __name__ == "__main__":
    study() if sys.argv[1:] == ["--study"] else fits(sys.argv[1:])
