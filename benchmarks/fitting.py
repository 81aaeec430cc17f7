"""Fitting each family to every frequency,count file of a folder: python -m benchmarks.fitting FOLDER"""

import argparse
from functools import partial
from pathlib import Path

import exactbnp as eb
from benchmarks.harness import command_time, heading, peak_mib, row, seconds, timed

FAMILIES = [eb.PitmanYor, eb.Dirichlet, eb.NGG, eb.Gnedin]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.csv"))
    if not paths:
        parser.error("the folder has no .csv file")
    names = [family.__name__ for family in FAMILIES]
    heading("Data", "n", "distinct frequencies", *names, "`exactbnp fit`", "peak MiB")
    for path in paths:
        sample = eb.read_sample(path)
        times = [timed(partial(eb.fit, sample, family), most=3)[0] for family in FAMILIES]
        cells = map(seconds, [*times, command_time("fit", path)])
        row(path.stem, f"{sample.n:,}", len(sample.counts), *cells, f"{peak_mib(eb.compare_fits, sample):.0f}")


if __name__ == "__main__":
    main()
