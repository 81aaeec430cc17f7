"""The soundness campaign for audits: python -m benchmarks.audit_soundness [COUNT [FIRST_SEED [KIND]]]

KIND is audit, repair (of identities) or statement (repair of statements about the process).

True formulas get planted slips, and the test suite's own evaluator judges all that comes back. A false formula that
passes counts as wrong, even if it is only called checked. Exit status 1 if any is wrong.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import heading, row, seconds


def main():
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from audit_trials import TIMES, TRIALS

    count, first, kind = [*sys.argv[1:], *["2000", "0", "audit"][len(sys.argv) - 1 :]]
    outcomes, wrong, start = Counter(), 0, time.process_time()
    for seed in range(int(first), int(first) + int(count)):
        try:
            case, outcome, fault = TRIALS[kind](seed)
        except Exception as error:
            case, outcome, fault = "", "crashed", repr(error)
        outcomes[outcome] += 1
        if fault:
            wrong += 1
            print(f"WRONG at seed {seed}: {outcome}: {fault}: {case}", flush=True)
    heading("outcome", "cases")
    for outcome, number in sorted(outcomes.items()):
        row(outcome, number)
    print(f"\n{wrong} wrong in {count} cases; {time.process_time() - start:.0f} s of CPU time")
    times = sorted(TIMES)
    print(
        "One call:",
        ", ".join(f"{share}% within {seconds(times[(len(times) - 1) * share // 100])}" for share in (50, 95, 100)),
    )
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
