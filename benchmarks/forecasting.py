"""The forecast against the truth and its peers: python -m benchmarks.forecasting FOLDER [FOLDER ...]

Each FOLDER holds tables with the header `frequency,count`, and is reported apart. Each individual of a table is kept
with probability 0.1 or 0.5, and the new species among the others are forecast. preseqR and iNEXT get the same
subsamples, if `Rscript` on the PATH has them. Then come simulated populations, fitted priors, and the times.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
import zlib
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
from scipy.stats import binom

import exactbnp as eb
from benchmarks.harness import command_time, heading, row, seconds
from exactbnp.fitting.fit import obstacle
from exactbnp.posterior.simulation import chances_of_new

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
    """They bootstrap only the first subsample of each table, and iNEXT gets no other, since they are slow."""
    if not shutil.which("Rscript"):
        return
    jobs = [("preseqR", case, case.first) for case in cases]
    jobs += [
        ("iNEXT", case, case.sample.n <= INEXT_BOOTSTRAP_INDIVIDUALS)
        for case in cases
        if case.first and case.sample.j <= INEXT_SPECIES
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


def by_table(cases, measure):
    """The median of each table."""
    tables = sorted({case.table for case in cases})
    return np.array([np.median([measure(case) for case in cases if case.table == table]) for table in tables])


def errors(cases, method):
    return by_table(cases, lambda case: abs(case.answers[method][0] - case.truth) / max(case.truth, 1))


def report_method(cases, share, method):
    answered = [case for case in cases if method in case.answers]
    if not (bounded := [case for case in answered if np.isfinite(case.answers[method][1:]).all()]):
        return row(f"{share:.0%}", method, "not installed", *[""] * 6)
    covers = np.mean([case.answers[method][1] <= case.truth <= case.answers[method][2] for case in bounded])
    width = by_table(bounded, lambda case: np.diff(case.answers[method][1:3])[0] / max(case.truth, 1))
    theirs, ours = errors(answered, method), errors(answered, "forecast")
    slower = [case.answers[method][3] / case.answers["forecast"][3] for case in bounded]
    return row(
        f"{share:.0%}",
        method,
        f"{len(answered)} of {len(cases)}",
        f"{np.median(theirs):.1%}",
        f"{np.median(ours):.1%}; smaller on {np.sum(ours < theirs)} of {len(ours)} tables"
        if method != "forecast"
        else "",
        f"{covers:.1%} of {len(bounded)}",
        f"{np.median(width):.0%}",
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


def new_by_rule(sample, chance_of_new, random):
    """The new species at each multiple of n, given the chance that n individuals of j species lead to a new one."""
    j, new = sample.j, []
    for first, last in pairwise((0, *MULTIPLES)):
        for n, uniform in enumerate(random.random((last - first) * sample.n).tolist(), (first + 1) * sample.n):
            j += uniform < chance_of_new(n, j)
        new.append(j - sample.j)
    return new


def from_prior(prior_of, sizes):
    """A simulation from a prior's own urn."""

    def simulate(random):
        prior, n = prior_of(random), one_of(random, *sizes)
        while obstacle(sample := prior.simulate(n, seed=int(random.integers(2**31)))):
            pass
        if isinstance(prior, eb.NGG):  # its rule is an integral, which its own urn does without
            rule = chances_of_new(prior, n, sample.j, Random(int(random.integers(2**31))))
            return sample, new_by_rule(sample, rule, random)
        return sample, new_by_rule(sample, lambda n, j: float(prior.predictive_rule(n, j)[0]), random)

    return simulate


def one_of(random, *values):
    return values[random.integers(len(values))]


PRIORS = {
    "pitman-yor": lambda random: eb.PitmanYor(one_of(random, 0, 0.25, 0.5, 0.75), one_of(random, 1, 10, 100)),
    "dirichlet": lambda random: eb.Dirichlet(one_of(random, 2, 20, 200)),
    "ngg": lambda random: eb.NGG(one_of(random, 0.25, 0.5, 0.75), one_of(random, 2, 50)),
    "gnedin": lambda random: eb.Gnedin(one_of(random, 0.1, 0.3, 0.6)),
    "symmetric-dirichlet": lambda random: eb.SymmetricDirichlet(one_of(random, -0.3, -1, -5), one_of(random, 50, 400)),
}


POPULATIONS = {
    "even": from_weights(lambda random, species: np.ones(species)),
    "log-normal": from_weights(lambda random, species: random.lognormal(0, random.choice([0.5, 1, 2]), species)),
    "two-point": from_weights(
        lambda random, species: np.where(
            np.arange(species) < species * random.choice([0.5, 0.8]), 1, random.choice([4, 10, 50])
        )
    ),
    "Pitman-Yor": from_prior(PRIORS["pitman-yor"], (300, 2000)),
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
    row(f"{name}, of {repeats}", *(f"{share:.1%}" for share in np.mean(hits, axis=0)))


def simulated(repeats):
    heading("The forecast covers", *(f"m = {multiple} n" for multiple in MULTIPLES))
    for name, simulate in POPULATIONS.items():
        coverage_row(name, simulate, eb.forecast, repeats)
    heading("A fit covers, on its own data", *(f"m = {multiple} n" for multiple in MULTIPLES))
    for name, prior_of in PRIORS.items():
        fits = repeats // 4 + 1 if name == "ngg" else repeats  # each takes a second
        coverage_row(name, from_prior(prior_of, (100, 500)), lambda sample: eb.fit(sample, name), fits)


def whole_process(folder):
    heading("`exactbnp predict`, whole process", "Time")
    times = {path.stem: command_time("predict", path) for path in sorted(folder.glob("*.csv"))}
    row("median", seconds(np.median(list(times.values()))))
    row(f"slowest: {max(times, key=times.get)}", seconds(max(times.values())))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--subsamples", type=int, default=30)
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
