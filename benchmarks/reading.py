"""Reading large files, beside pandas. Run as `python -m benchmarks.reading`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import exactbnp as eb
from benchmarks.harness import command_time, heading, peak_mib, row, seconds, timed

LABELS, SPECIES, SITES = 10_000_000, 100_000, 100


def write_lines(path, lines):
    with open(path, "w") as file:
        file.writelines(f"{line}\n" for line in lines)


def skewed_labels(path, rng, scale):
    write_lines(path, ["species", *(f"sp{i}" for i in rng.zipf(1.3, LABELS // scale).tolist())])


def long_labels(path, rng, scale):
    ids = rng.integers(LABELS // scale // 10, size=LABELS // scale).tolist()
    write_lines(path, ["species", *(f"Genus{i % 977} epithet{i}" for i in ids)])


def labels_by_site(path, rng, scale):
    ids = rng.zipf(1.3, LABELS // scale).tolist()
    write_lines(path, ["site,species", *(f"plot{i % 20},sp{each}" for i, each in enumerate(ids))])


def nearly_distinct_labels(path, rng, scale):
    letters = np.frombuffer(b"ACGT", "u1")[rng.integers(4, size=(LABELS // scale, 21), dtype="u1")]
    letters[:, -1] = ord("\n")
    letters[::100] = letters[1::100]
    path.write_bytes(b"barcode\n" + letters.tobytes())


def table(path, rng, scale, number="{}", turned=False):
    counts = rng.negative_binomial(0.1, 0.02, (SPECIES // scale, SITES))
    names = [[f"{word}{i}" for i in range(size)] for word, size in zip(("otu", "site"), counts.shape, strict=True)]
    rows, columns = names[::-1] if turned else names
    body = zip(rows, (counts.T if turned else counts).tolist(), strict=True)
    lines = (",".join([name, *map(number.format, cells)]) for name, cells in body)
    write_lines(path, [",".join(["", *columns]), *lines])


def pandas_labels(path):
    import pandas as pd

    return [pd.read_csv(path).iloc[:, 0].value_counts().value_counts().to_dict()]


def pandas_sites(path):
    import pandas as pd

    return [
        each.value_counts().value_counts().to_dict()
        for _, each in pd.read_csv(path).groupby("site", sort=False)["species"]
    ]


def pandas_table(path, turned=False):
    import pandas as pd

    counts = pd.read_csv(path, index_col=0).to_numpy("i8")
    tallies = map(np.bincount, counts if turned else counts.T)
    return [{i: int(each[i]) for i in np.flatnonzero(each).tolist() if i} for each in tallies]


def ours(path):
    return [dict(sample.frequencies) for sample in eb.read_samples(path).values()]


CASES = {
    "10 million labels, Zipf": (skewed_labels, pandas_labels),
    "10 million long labels, 1 million species": (long_labels, pandas_labels),
    "10 million barcodes, 99% distinct": (nearly_distinct_labels, pandas_labels),
    "10 million labels at 20 sites": (labels_by_site, pandas_sites),
    "100,000 species by 100 sites": (table, pandas_table),
    "the same, counts as 34.0": (partial(table, number="{}.0"), pandas_table),
    "the same, sites in rows": (partial(table, turned=True), partial(pandas_table, turned=True)),
}


def process_time(code):
    return timed(lambda: subprocess.run([sys.executable, "-c", code], check=True))[0]


def main():
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        heading("File", "exactbnp", "Peak MiB", "A tenth of it", "pandas", "pandas / exactbnp")
        for name, (write, baseline) in CASES.items():
            write(path, rng, 10)
            tenth, _ = timed(partial(ours, path))
            write(path, rng, 1)
            own, found = timed(partial(ours, path))
            other, expected = timed(partial(baseline, path))
            if found != expected:
                raise SystemExit(f"{name}: the two readers disagree")
            memory = f"{peak_mib(ours, path):.0f}"
            row(name, seconds(own), memory, seconds(tenth), seconds(other), f"{other / own:.1f}")

        write_lines(path, ["frequency,count", *(f"{i},{c}" for i, c in eb.datasets.load("traffic").counts)])
        options = ("--alpha", "0.1", "--theta", "3000", "-m", "1")
        heading("Whole process", "Time")
        row("discover, bundled data", seconds(command_time("discover", "traffic", *options, most=7)))
        row("discover, the same from a file", seconds(command_time("discover", path, *options, most=7)))
        row("read_sample of that file", seconds(process_time(f"import exactbnp; exactbnp.read_sample({str(path)!r})")))
        row("pandas.read_csv of that file", seconds(process_time(f"import pandas; pandas.read_csv({str(path)!r})")))


if __name__ == "__main__":
    main()
