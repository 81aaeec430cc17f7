"""The soundness campaign for statements about the process: python -m benchmarks.process_soundness [COUNT [FIRST_SEED]]

True and slipped statements go to `prove`, and means to `derive`, under every family. The test suite's own enumeration
judges all that comes back. Exit status 1 if any is wrong.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from benchmarks.harness import heading, row
from exactbnp.proof.kernel import budget


def main():
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from process_trials import trial

    # Time limits count CPU time, so that the share proved does not depend on the machine's load.
    budget.time = SimpleNamespace(monotonic=time.process_time)
    count, first = map(int, [*sys.argv[1:], *["1000", "0"][len(sys.argv) - 1 :]])
    outcomes, wrong, start = Counter(), 0, time.process_time()
    for seed in range(first, first + count):
        began = time.process_time()
        try:
            case, found, status, fault = trial(seed)
        except Exception as error:
            case, found, status, fault = "", "", "crashed", repr(error)
        outcomes[found, status] += 1
        wrong += bool(fault)
        note = f"WRONG ({fault})" if fault else f"{found}, {status}"
        print(f"seed {seed}, {time.process_time() - began:.1f} s: {note}: {case}", file=sys.stderr, flush=True)
    heading("enumeration", "verdict", "statements")
    for (found, status), number in sorted(outcomes.items()):
        row(found, status, number)
    print(f"\n{wrong} wrong in {count} statements; {time.process_time() - start:.0f} s of CPU time")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
