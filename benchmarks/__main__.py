"""Every benchmark, one after the other: python -m benchmarks FOLDER

FOLDER holds tables with the header `frequency,count`. The output is Markdown.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import exactbnp as eb


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (tables := sorted(folder.glob("*.csv"), key=lambda path: eb.read_sample(path).n)):
        parser.error("the folder has no .csv table")
    # Exact values under every prior are still possible at a million individuals, but not at a billion.
    large = [path for path in tables if eb.read_sample(path).n < 2 * 10**6][-1]
    runs = [
        *(
            ["exact"],
            ["certified", large, tables[-1]],
            ["ngg"],
            ["fitting", folder],
            ["tables"],
            ["proving"],
            ["reading"],
        ),
        *(["population", *tables], ["population", "--study"], ["peers", folder], ["everything", large]),
    ]
    failed = []
    for name, *arguments in runs:
        print(f"\n## {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
