"""The long soundness campaign: python -m benchmarks.soundness [COUNT [FIRST_SEED [prove|derive|sympy|certificate]]]

What comes back for each random claim is judged by the test suite's own evaluator. Exit status 1 if any is wrong.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import heading, row


def main():
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from proof_generator import Generator
    from proof_trials import TRIALS, USED

    count, first, kind = [*sys.argv[1:], *["20000", "0", "prove"][len(sys.argv) - 1 :]]
    outcomes, wrong, start = Counter(), 0, time.process_time()
    for seed in range(int(first), int(first) + int(count)):
        claim = Generator(seed).claim()
        try:
            found, status, is_wrong = TRIALS[kind](claim)
        except Exception as error:
            found, status, is_wrong = "", repr(error), True
        outcomes[found, status] += 1
        if is_wrong:
            wrong += 1
            print(f"WRONG at seed {seed}: {status}: {claim}", flush=True)
    heading("exact evaluation", "verdict", "claims")
    for (found, status), number in sorted(outcomes.items()):
        row(found, status, number)
    if USED:
        print("\nCertificates that use each:", ", ".join(f"{name} {uses}" for name, uses in USED.most_common()))
    print(f"\n{wrong} wrong in {count} claims; {time.process_time() - start:.0f} s of CPU time")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
