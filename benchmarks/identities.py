"""How many true identities `prove` proves, and how fast, by kind: python -m benchmarks.identities [CLAIMS.json]

Without a file, the test suite's identities of the field are used. A time covers parsing, the search and the check.
The targets are 86% proved within 3 s each, and a median under 0.3 s.
"""

import json
import statistics
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import exactbnp as eb
from benchmarks.harness import heading, row, seconds, timed

OWN_CLAIMS = Path(__file__).parent.parent / "tests" / "proof" / "field_claims.json"


def main():
    claims = json.loads(Path(sys.argv[1] if len(sys.argv) > 1 else OWN_CLAIMS).read_text())
    kinds, everything, missed = defaultdict(list), [], []
    for claim in claims:
        options = {name: claim[name] for name in ("integers", "hypotheses", "prior", "sequences") if name in claim}
        elapsed, verdict = timed(partial(eb.prove, claim["lhs"], claim["rhs"], **options), most=1)
        for times in (kinds[claim.get("kind", "other")], everything):
            times.append(elapsed if verdict else None)
        missed += [] if verdict else [claim["id"]]
    heading("kind", "claims", "proved", "within 3 s", "median", "slowest")
    for kind, times in (*kinds.items(), ("all", everything)):
        proved = [time for time in times if time is not None]
        spread = (seconds(statistics.median(proved)), seconds(max(proved))) if proved else ("", "")
        row(kind, len(times), len(proved), sum(time <= 3 for time in proved), *spread)
    print(f"\nNot proved: {', '.join(missed) or 'none'}")


if __name__ == "__main__":
    main()
