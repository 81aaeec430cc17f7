"""The long soundness campaign: python -m benchmarks.soundness [COUNT [FIRST_SEED]]

Each verdict on a random claim is judged by the test suite's own evaluator. Exit status 1 if any is wrong.
"""

import sys
import time
from collections import Counter

from benchmarks.harness import heading, row
from tests import proof_oracle
from tests.proof_trials import trial


def main():
    count, first = map(int, [*sys.argv[1:], *["10000", "0"][len(sys.argv) - 1 :]])
    outcomes, wrong, start = Counter(), 0, time.process_time()
    for seed in range(first, first + count):
        claim = proof_oracle.Generator(seed).claim()
        found, status, is_wrong = trial(claim, proof_oracle)
        outcomes[found, status] += 1
        if is_wrong:
            wrong += 1
            print(f"WRONG at seed {seed}: {status}: {claim}", flush=True)
    heading("exact evaluation", "verdict", "claims")
    for (found, status), number in sorted(outcomes.items()):
        row(found, status, number)
    print(f"\n{wrong} wrong verdicts in {count} claims; {time.process_time() - start:.0f} s of CPU time")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
