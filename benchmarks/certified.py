"""Certified values, intervals, grids and start-up: python -m benchmarks.certified [FREQUENCY_TABLE ...]"""

import sys

import exactbnp as eb
from benchmarks import baselines
from benchmarks.harness import command_time, heading, peak_mib, row, seconds, timed

AEROBIC = eb.datasets.load("naegleria_aerobic")


def interval(data, alpha, theta, m):
    return eb.PitmanYor(alpha, theta).given(eb.datasets.load(data)).new_species_interval(m)


def intervals():
    heading("95% interval for new species", "certified", "float chain", "ratio", "peak MiB")
    for case in [
        ("naegleria_aerobic", 0.67, 46.3, 30_000),
        ("tomato_flower", 0.612, 741, 28_000),
        ("cottontail", 0.9, 2.5, 32_000),
    ]:
        data, alpha, theta, m = case
        sample = eb.datasets.load(data)
        ours, ends = timed(lambda: interval(*case))
        theirs, expected = timed(lambda: baselines.float_chain_interval(alpha, theta, sample.n, sample.j, m))
        assert ends == expected
        times = seconds(ours), seconds(theirs), f"{theirs / ours:.1f}x"
        row(f"{data}, ({alpha}, {theta}), m = {m:,}", *times, f"{peak_mib(interval, *case):.0f}")


def single_values(large):
    heading("Pitman-Yor discovery, 50 digits, k = 4", "m = 10^3", "m = 10^6", "m = 10^12")
    for sample in [AEROBIC, *map(eb.read_sample, large)]:
        posterior = eb.PitmanYor(0.67, 46.3).given(sample)
        times = (timed(lambda: posterior.discovery(m, 4, digits=50))[0] for m in (10**3, 10**6, 10**12))
        row(f"n = {sample.n:,}", *map(seconds, times))


def priors():
    mixture = eb.Mixture([(0.3, eb.PitmanYor(0.67, 46.3)), (0.7, eb.PitmanYor(0.67, 20))])
    return eb.PitmanYor(0.67, 46.3), eb.Gnedin(0.37), eb.NGG(0.67, 69), mixture


def profiles(others):
    samples = [AEROBIC, *others]
    heading("All k at m = 1000, 15 digits", *(f"n = {x.n:,}, {len(x.counts)} frequencies" for x in samples))
    for prior in priors():
        row(prior, *(seconds(timed(lambda: prior.given(x).discovery_profile(1000, digits=15))[0]) for x in samples))


def grids():
    heading("A grid, 15 digits, naegleria_aerobic", "together", "sum of single calls", "ratio")
    for prior in priors():
        posterior = prior.given(AEROBIC)
        for ms, ks in [(range(0, 401, 100), range(20)), (range(0, 1001, 20), range(1))]:
            together = timed(lambda: [posterior.discoveries(m, ks, digits=15) for m in ms])[0]
            alone = sum(timed(lambda: posterior.discovery(m, k, digits=15), most=1)[0] for m in ms for k in ks)
            label = f"{type(prior).__name__}, m = 0..{ms[-1]}..{ms.step}, k = 0..{ks[-1]}"
            row(label, seconds(together), seconds(alone), f"{alone / together:.1f}x")


def start_up(large):
    heading("Whole process", "time")
    row("`exactbnp --help`", seconds(command_time("--help")))
    for data in ["naegleria_aerobic", *large]:
        time = command_time("discover", data, "--alpha", "0.67", "--theta", "46.3", "-m", "1e12", "-k", "0..1")
        row(f"`exactbnp discover {data.rpartition('/')[2]} --alpha 0.67 --theta 46.3 -m 1e12 -k 0..1`", seconds(time))


if __name__ == "__main__":
    intervals()
    single_values(sys.argv[1:])
    profiles([eb.datasets.load("tomato_flower"), *map(eb.read_sample, sys.argv[1:2])])
    grids()
    start_up(sys.argv[1:])
