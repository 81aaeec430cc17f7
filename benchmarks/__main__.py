"""Every benchmark, one after the other: python -m benchmarks FOLDER [CLAIMS.json]

FOLDER holds tables with the header `frequency,count`. The output is Markdown.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import exactbnp as eb


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("claims", nargs="?", type=Path, help="a JSON file of claims for benchmarks.proving")
    options = parser.parse_args()
    if not (tables := sorted(options.folder.glob("*.csv"), key=lambda path: eb.read_sample(path).n)):
        parser.error("the folder has no .csv table")
    # Exact values under every prior are still possible at a million individuals, but not at a billion.
    large = [path for path in tables if eb.read_sample(path).n < 2 * 10**6][-1]
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, *arguments in [
            ["exact"],
            ["certified", large, tables[-1]],
            ["any_size", large],
            ["moments", large],
            ["ngg"],
            ["gnedin", *tables],
            ["priors"],
            ["fitting", options.folder],
            ["forecasting", options.folder],
            ["tables"],
            ["proving", *filter(None, [options.claims])],
            ["identities"],
            ["process"],
            ["reading"],
            ["peers", options.folder],
            ["everything", large],
            ["population", *tables],
            ["population", "--default", *tables],
            ["population", "--study", Path(scratch, "study")],
        ]:
            print(f"\n## {name}", flush=True)
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
                failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
