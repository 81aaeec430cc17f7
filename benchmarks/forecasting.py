"""The forecast against the truth and its peers: python -m benchmarks.forecasting FOLDER [FOLDER ...]

Each FOLDER holds tables with the header `frequency,count`, and is reported apart. Each individual of a table is kept
with probability 0.1 or 0.5, and the new species among the others are forecast. preseqR and iNEXT get the same
subsamples, if `Rscript` on the PATH has them. Then come simulated populations, and the times.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.stats import binom

import exactbnp as eb
from benchmarks.harness import command_time, heading, row, seconds

SHARES = (0.1, 0.5)
MULTIPLES = (1, 10, 100)
# iNEXT takes one entry for each species, and its bootstrap takes minutes on more individuals than this.
INEXT_SPECIES, INEXT_BOOTSTRAP_INDIVIDUALS = 10**5, 10**4


@dataclass
class Case:
    table: str
    sample: eb.Sample
    m: int
    truth: int
    first: bool
    # For each method: the estimate, the two ends and the CPU seconds.
    answers: dict = field(default_factory=dict)


def subsample(sample, share, random):
    kept = Counter()
    for k, species in sample.counts:
        if species > k:
            chances = binom.pmf(np.arange(k + 1), k, share)
            kept.update(dict(enumerate(random.multinomial(species, chances / chances.sum()).tolist())))
        else:
            kept.update(random.binomial(k, share, species).tolist())
    return eb.Sample.from_frequencies(kept)


def cases_of(path, share, repeats):
    whole, random = eb.read_sample(path), np.random.default_rng([zlib.crc32(path.stem.encode()), round(10 * share)])
    for repeat in range(repeats):
        part = subsample(whole, share, random)
        case = Case(path.stem, part, whole.n - part.n, whole.j - part.j, first=not repeat)
        start = time.process_time()
        found = eb.forecast(part).new_species(case.m)
        case.answers["forecast"] = found.estimate, *found.interval, time.process_time() - start
        yield case


def ask_peers(cases):
    """They bootstrap only the first subsample of each table, since that is slow."""
    if not shutil.which("Rscript"):
        return
    jobs = [("preseqR", case, case.first) for case in cases]
    jobs += [
        ("iNEXT", case, case.first and case.sample.n <= INEXT_BOOTSTRAP_INDIVIDUALS)
        for case in cases
        if case.sample.j <= INEXT_SPECIES
    ]
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for place, (package, case, bootstrap) in enumerate(jobs):
            table = Path(folder, f"{place}.csv")
            table.write_text("frequency,count\n" + "".join(f"{k},{c}\n" for k, c in case.sample.counts))
            lines.append(f"{package},{table},{case.m},{int(bootstrap)}\n")
        Path(folder, "jobs").write_text("".join(lines))
        command = ["Rscript", Path(__file__).with_suffix(".R"), Path(folder, "jobs")]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    for (package, case, _), line in zip(jobs, printed.splitlines(), strict=True):
        if np.isfinite((answer := [float(word.replace("NA", "nan")) for word in line.split()])[0]):
            case.answers[package] = answer


def median_by_table(cases, measure):
    """The median over the tables of each one's median."""
    tables = {case.table for case in cases}
    return np.median([np.median([measure(case) for case in cases if case.table == table]) for table in tables])


def error(cases, method):
    return median_by_table(cases, lambda case: abs(case.answers[method][0] - case.truth) / max(case.truth, 1))


def report_method(cases, share, method):
    answered = [case for case in cases if method in case.answers]
    if not (bounded := [case for case in answered if np.isfinite(case.answers[method][1:]).all()]):
        return row(f"{share:.0%}", method, "not installed", *[""] * 6)
    covers = np.mean([case.answers[method][1] <= case.truth <= case.answers[method][2] for case in bounded])
    width = median_by_table(bounded, lambda case: np.diff(case.answers[method][1:3])[0] / max(case.truth, 1))
    slower = [case.answers[method][3] / case.answers["forecast"][3] for case in bounded]
    return row(
        f"{share:.0%}",
        method,
        f"{len(answered)} of {len(cases)}",
        f"{error(answered, method):.1%}",
        f"{error(answered, 'forecast'):.1%}",
        f"{covers:.1%} of {len(bounded)}",
        f"{width:.0%}",
        seconds(np.median([case.answers[method][3] for case in bounded])),
        f"{np.median(slower):.1f}x; least {min(slower):.1f}x",
    )


def real_tables(folder, repeats):
    tables = sorted(folder.glob("*.csv"))
    print(f"\n### {folder.name}: {len(tables)} tables")
    heading("From", "Method", "Answers", "Error", "The forecast's, on those", "Covers", "Width", "Time", "Over ours")
    for share in SHARES:
        cases = [case for path in tables for case in cases_of(path, share, repeats)]
        ask_peers(cases)
        for method in ("forecast", "preseqR", "iNEXT"):
            report_method(cases, share, method)


def from_weights(weights_of):
    """A simulation of a finite population: a sample, and the new species at each multiple of n."""

    def simulate(random):
        species = random.choice([200, 2000, 20_000])
        n, weights = round(species * random.choice([0.3, 1, 3])), weights_of(random, species)
        sizes = np.diff([0, n, *(n + multiple * n for multiple in MULTIPLES)])
        counts = np.cumsum([random.multinomial(size, weights / weights.sum()) for size in sizes], axis=0)
        seen = np.count_nonzero(counts, axis=1)
        return eb.Sample.from_abundances(counts[0]), seen[1:] - seen[0]

    return simulate


def from_rule(alpha, chance_of_new, n, random):
    """The same for a Gibbs prior, from the chance that n individuals of j species are followed by a new one."""
    labels, counts = [], []
    while len(labels) < n:
        if not labels or random.random() < chance_of_new(len(labels), len(counts)):
            label = len(counts)
            counts.append(0)
        else:
            weights = np.cumsum(np.array(counts) - alpha)
            label = np.searchsorted(weights, random.random() * weights[-1])
        labels.append(label)
        counts[label] += 1
    j, new = len(counts), []
    for size, uniform in enumerate(random.random(MULTIPLES[-1] * n).tolist(), n):
        j += uniform < chance_of_new(size, j)
        if (size + 1 - n) / n in MULTIPLES:
            new.append(j - len(counts))
    return eb.Sample.from_abundances(counts), new


def pitman_yor(random):
    alpha, theta = float(random.choice([0, 0.25, 0.5, 0.75])), float(random.choice([10, 100]))
    return from_rule(alpha, lambda n, j: (theta + alpha * j) / (theta + n), random.choice([300, 2000]), random)


POPULATIONS = {
    "even": from_weights(lambda random, species: np.ones(species)),
    "log-normal": from_weights(lambda random, species: random.lognormal(0, random.choice([0.5, 1, 2]), species)),
    "two-point": from_weights(
        lambda random, species: np.where(
            np.arange(species) < species * random.choice([0.5, 0.8]), 1, random.choice([4, 10, 50])
        )
    ),
    "Pitman-Yor": pitman_yor,
    "Zipf, on a finite list": from_weights(
        lambda random, species: np.arange(1.0, species + 1) ** -random.choice([0.5, 1, 1.3])
    ),
}


def coverage_row(name, simulate, predictor_of, repeats):
    random, hits = np.random.default_rng(zlib.crc32(name.encode())), []
    for _ in range(repeats):
        sample, truths = simulate(random)
        predictor = predictor_of(sample)
        intervals = [predictor.new_species(multiple * sample.n).interval for multiple in MULTIPLES]
        hits.append([lower <= truth <= upper for (lower, upper), truth in zip(intervals, truths, strict=True)])
    row(name, *(f"{share:.1%}" for share in np.mean(hits, axis=0)))


def simulated(repeats):
    heading(f"Forecast covers, of {repeats}", *(f"m = {multiple} n" for multiple in MULTIPLES))
    for name, simulate in POPULATIONS.items():
        coverage_row(name, simulate, eb.forecast, repeats)


def whole_process(folder):
    heading("`exactbnp predict`, whole process", "Time")
    times = {path.stem: command_time("predict", path) for path in sorted(folder.glob("*.csv"))}
    row("median", seconds(np.median(list(times.values()))))
    row(f"slowest: {max(times, key=times.get)}", seconds(max(times.values())))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--subsamples", type=int, default=10)
    parser.add_argument("--simulations", type=int, default=400)
    options = parser.parse_args()
    eb.forecast(eb.datasets.load("cottontail"))  # so that no time includes the imports
    for folder in options.folders:
        real_tables(folder, options.subsamples)
    if options.simulations:
        simulated(options.simulations)
    for folder in options.folders[:1]:
        whole_process(folder)


if __name__ == "__main__":
    main()
