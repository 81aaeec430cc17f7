"""Timing, peak memory and table printing for the benchmarks."""

import multiprocessing
import resource
import subprocess
import sys
import time
from functools import cache


def forget():
    """Empty the library's caches of results, so that a repeated call costs what the first one did."""
    for name, module in list(sys.modules.items()):
        if name.startswith("exactbnp."):
            for value in vars(module).values():
                if isinstance(value, type(cache(len))) and value.__module__ == name and value.cache_info().maxsize:
                    value.cache_clear()


def timed(function, budget=2.0, most=7):
    """The least wall time of up to `most` calls, repeated while they fit in `budget` seconds, and the result."""
    times = []
    while len(times) < most and sum(times) < budget:
        result = None
        forget()
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def command_time(*arguments, most=3):
    """The least wall time of a whole `exactbnp` process."""
    command = [sys.executable, "-m", "exactbnp", *map(str, arguments)]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True), budget=10, most=most)[0]


def _call_and_measure(function, arguments):
    function(*arguments)
    return resident_peak_mib()


def resident_peak_mib():
    # VmHWM, unlike ru_maxrss, does not inherit the parent's peak.
    if sys.platform == "linux":
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def peak_mib(function, *arguments):
    """The peak resident memory of a fresh process that makes this call. The function must be importable."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_call_and_measure, (function, arguments))


def seconds(value):
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def heading(*columns):
    """Start a Markdown table."""
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
