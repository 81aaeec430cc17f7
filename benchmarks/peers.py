"""Quantities that another package computes too: do the values agree, and how long does one call take?

    python -m benchmarks.peers FOLDER

FOLDER holds tables with the header `frequency,count`. The peers are scikit-bio, PARI/GP (`gp` on the PATH) and R's
vegan, iNEXT and preseqR (`Rscript` on the PATH); one that is not installed is skipped. Each side gets its input
ready-made, in the form that it asks for, and is timed inside its own process after a first call.
"""

import argparse
import importlib.metadata
import importlib.util
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

import exactbnp as eb
from benchmarks.harness import heading, row, seconds

DIGITS = 16  # at least what a double holds
# Most peers want one entry for each species; past this many they take gigabytes or minutes.
MAX_LISTED_SPECIES = 2_000_000
BATCH_SECONDS = 0.02


class Case(NamedTuple):
    """Our call, and each peer's: a function for scikit-bio, and source text for the others."""

    quantity: str
    ours: Callable
    peers: dict
    tolerance: float = 1e-13  # relative; wider where the peer rounds, cancels or stops a search early


class Measured(NamedTuple):
    version: str
    seconds: float
    values: list


def per_call(call):
    """The best mean of three batches of at least 20 ms, since one call can be too short for the clock."""

    def batch(repeats):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return time.perf_counter() - start

    repeats = 1
    while (first := batch(repeats)) < BATCH_SECONDS:
        repeats *= 2
    return min(first, batch(repeats), batch(repeats)) / repeats


def listed(result):
    return list(result) if isinstance(result, list | tuple) else [result]


def rarefaction_cases(sample):
    # preseqR gives every multiple of a step, so these are grids, of one size and of ten.
    for label, step in [("one size", sample.n * 3 // 5), ("10 sizes", sample.n // 10)]:
        sizes = range(step, sample.n + 1, step)
        grid = f"seq({step}, n, by = {step})"
        peers = {
            "vegan": f"vegan::rarefy(abundances, {grid})",
            "iNEXT": f"iNEXT::estimateD(abundances, q = 0, level = {grid}, nboot = 0)$qD",
            "preseqR": f"preseqR::preseqR.interpolate.rSAC(histogram, {step})[, 2]",
        }
        # The peers subtract logarithms of binomials, which are of the order of n.
        tolerance = 1e-14 * sample.n
        yield Case(
            f"Rarefaction, {label}",
            lambda sizes=sizes: [eb.rarefaction(sample, size, digits=DIGITS) for size in sizes],
            peers,
            tolerance,
        )


def coverage_case(sample):
    peers = {"scikit-bio": lambda alpha, x: alpha.goods_coverage(x)}
    return Case("Good-Turing coverage", lambda: 1 - eb.good_turing(sample), peers)


def fisher_case(sample):
    """Not quite like with like: Fisher's alpha is O(1 / j) away from Ewens's theta, and comes with no likelihood."""
    peers = {
        "scikit-bio": lambda alpha, x: alpha.fisher_alpha(x),
        "vegan": "vegan::fisher.alpha(abundances)",
        "preseqR": "preseqR::fisher.alpha(histogram)",
    }
    # Our fit is rounded to a short decimal, and preseqR stops its search at 1e-4.
    tolerance = 2 / sample.j + 1e-4
    return Case("Ewens's theta, Fisher's alpha", lambda: eb.fit(sample, eb.Dirichlet).prior.theta, peers, tolerance)


def table_cases(sample):
    return [*rarefaction_cases(sample), coverage_case(sample), fisher_case(sample)]


def stirling_cases():
    """At alpha = 0 ours are PARI's of the first kind, without their signs."""
    for n, k in [(30, 12), (700, 300), (900, 20)]:
        peers = {"PARI/GP": f"[abs(stirling({n}, {k}))]"}
        yield Case(f"Stirling number, alpha = 0, n = {n}, k = {k}", lambda n=n, k=k: eb.stirling(n, k, 0), peers, 0)
    for n in (30, 1500):
        peers = {"PARI/GP": f"Vecrev(vecprod(vector({n}, i, x + i - 1)))"}
        yield Case(f"Stirling row, alpha = 0, n = {n}", lambda n=n: eb.stirling_row(n, 0), peers, 0)


def ewens_cases():
    prior = eb.Dirichlet("46.3")
    for n in (1000, 10**9):
        peers = {"PARI/GP": f"[46.3 * (psi(46.3 + {n}) - psi(46.3))]"}
        yield Case(f"Ewens mean, n = {n}", lambda n=n: prior.expected_species(n, digits=37), peers)


def in_r(path, jobs):
    if not shutil.which("Rscript"):
        return [None] * len(jobs)
    command = ["Rscript", Path(__file__).with_suffix(".R"), path, *(part for job in jobs for part in job)]
    lines = [line.split() for line in run(command).splitlines()]
    return [Measured(words[0], float(words[1]), list(map(float, words[2:]))) if words[1:] else None for words in lines]


def in_gp(expression):
    if not shutil.which("gp"):
        return None
    # Its clock counts milliseconds, so the batches are longer.
    program = f"""
        work() = {expression};
        batch(repeats) = my(start = getwalltime()); for(i = 1, repeats, work()); getwalltime() - start;
        values = work(); repeats = 1; while((first = batch(repeats)) < 100, repeats *= 2);
        print(strjoin(version()[1..3], ".")); print(vecmin([first, batch(repeats), batch(repeats)]) / repeats / 1000);
        print(strjoin(values, " "))
    """
    version, elapsed, *values = run(["gp", "-q", "-f", "-s", "1G"], program).split()
    return Measured(version, float(mpq(elapsed)), list(map(mpq, values)))


def in_scikit_bio(function, sample):
    if importlib.util.find_spec("skbio") is None:
        return None
    from skbio.diversity import alpha

    abundances = np.repeat(*zip(*sample.counts, strict=True))
    values = listed(function(alpha, abundances))
    return Measured(importlib.metadata.version("scikit-bio"), per_call(lambda: function(alpha, abundances)), values)


def run(command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def measure_peers(cases, path, sample):
    """(quantity, peer) -> Measured, or the reason for skipping it."""
    results, for_r = {}, {}
    for case in cases:
        for peer, call in case.peers.items():
            key = case.quantity, peer
            if peer == "PARI/GP":
                results[key] = in_gp(call)
            elif peer != "preseqR" and sample.j > MAX_LISTED_SPECIES:
                results[key] = "it needs an entry for each species"
            elif peer == "scikit-bio":
                results[key] = in_scikit_bio(call, sample)
            else:
                for_r[key] = peer, call
    if for_r:
        results.update(zip(for_r, in_r(path, list(for_r.values())), strict=True))
    return {key: result or "not installed" for key, result in results.items()}


def difference(ours, theirs):
    """The largest relative difference."""
    pairs = zip((x.lower if isinstance(x, eb.Enclosure) else mpq(x) for x in ours), map(mpq, theirs), strict=True)
    return max(abs(a - b) / max(abs(a), abs(b)) if a != b else 0 for a, b in pairs)


def compare(title, cases, path=None, sample=None):
    """Print a table, and return the number of disagreements."""
    heading(title, "exactbnp", "peer", "its time", "ratio", "relative difference")
    results, disagreements = measure_peers(cases, path, sample), 0
    for case in cases:
        values, ours = listed(case.ours()), per_call(case.ours)
        for peer in case.peers:
            if isinstance(theirs := results[case.quantity, peer], str):
                row(case.quantity, seconds(ours), peer, f"skipped: {theirs}", "", "")
                continue
            gap = difference(values, theirs.values)
            disagreements += gap > case.tolerance
            verdict = (f"{float(gap):.0e}" if gap else "0") + (" DISAGREE" if gap > case.tolerance else "")
            ratio = f"{float(f'{theirs.seconds / ours:.2g}'):g}x"
            row(case.quantity, seconds(ours), f"{peer} {theirs.version}", seconds(theirs.seconds), ratio, verdict)
    return disagreements


def chosen_tables(folder):
    """The fewest individuals; the most among tables that every peer can take; and the most of all."""
    tables = sorted(((path, eb.read_sample(path)) for path in folder.glob("*.csv")), key=lambda table: table[1].n)
    listable = [table for table in tables if table[1].j <= MAX_LISTED_SPECIES]
    return dict(tables[:1] + listable[-1:] + tables[-1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    if not (tables := chosen_tables(parser.parse_args().folder)):
        parser.error("the folder has no .csv table")
    disagreements = sum(
        compare(f"{path.stem}: n = {sample.n:,}, j = {sample.j:,}", table_cases(sample), path, sample)
        for path, sample in tables.items()
    )
    disagreements += compare("Without data", [*stirling_cases(), *ewens_cases()])
    if disagreements:
        sys.exit(f"{disagreements} comparisons disagree")


if __name__ == "__main__":
    main()
