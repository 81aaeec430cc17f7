"""Laws of K and Stirling numbers at any size: python -m benchmarks.any_size FREQUENCY_TABLE [OTHER_CHECKOUT]

The table should be a large one. With another checkout of exactbnp, its intervals at m = 10^6 are timed too.
"""

import subprocess
import sys
import time
from pathlib import Path
from random import Random

from gmpy2 import mpq

import exactbnp as eb
from benchmarks.harness import command_time, forget, heading, peak_mib, row, seconds, timed
from exactbnp.families import default_families

ONE = eb.Sample.from_abundances([1])
CASES = [("naegleria_aerobic", 0.67, 46.3), ("cottontail", 0.9, 1), ("tomato_flower", 0.612, 741)]
IN_OTHER = """
import sys, time, numpy, exactbnp as eb
post = eb.PitmanYor(*sys.argv[2:]).given(eb.datasets.load(sys.argv[1]))
start = time.perf_counter()
print(*post.new_species_interval(10**6), time.perf_counter() - start)
"""


def posterior(data, alpha, theta):
    return eb.PitmanYor(alpha, theta).given(ONE if data == "no data" else eb.datasets.load(data))


def intervals(other):
    sizes = (10**3, 10**6, 10**9, 10**12)
    heading("95% interval: equal tails; hpd", *(f"m = {m:.0e}" for m in sizes), "other checkout at 1e6", "ratio")
    for case in CASES:
        post, comparison = posterior(*case), ["", ""]
        times = [
            [timed(lambda: post.new_species_interval(m, kind=kind))[0] for kind in ("equal-tail", "hpd")] for m in sizes
        ]
        if other:
            output = subprocess.check_output([sys.executable, "-c", IN_OTHER, *map(str, case)], cwd=other, text=True)
            low, high, theirs = map(float, output.split())
            assert (low, high) == post.new_species_interval(10**6)
            comparison = [seconds(theirs), f"{theirs / times[1][0]:.0f}x"]
        row(case, *("; ".join(map(seconds, pair)) for pair in times), *comparison)


def scattered(random, low, high):
    return mpq(random.randint(100, 999), 100) * mpq(10) ** random.randint(low, high)


def any_posterior(random, mixed):
    """Half of the discounts are within 0.1 of 0 or 1, a third of the samples are one individual, and so on."""
    n = random.choice([1, random.randint(1, 30), int(10 ** random.uniform(0, 9.5))])
    j = random.choice([n, random.randint(1, n), int(n ** random.random())])
    sample = eb.Sample.from_frequencies({1: j} if j == n else {1: j - 1, n - j + 1: 1})
    small, usual = scattered(random, -9, -2), mpq(random.randint(1, 99), 100)
    alpha = random.choice([usual, usual, small, 1 - small, 0, -scattered(random, -5, 2)])

    def prior():
        if alpha < 0:
            return eb.SymmetricDirichlet(alpha, j + int(10 ** random.uniform(0, 12)))
        return eb.PitmanYor(alpha, scattered(random, *random.choice([(-6, -1), (-1, 2), (3, 12)])) - alpha)

    return (eb.Mixture([("0.3", prior()), ("0.7", prior())]) if mixed else prior()).given(sample)


def sweep(count=250):
    def size(random):
        return random.choice([10**12, int(10 ** random.uniform(2, 12))])

    def level(random):
        return random.choice([0.95, 0.95, mpq(random.randint(1, 99), 100), 1 - scattered(random, -12, -2)])

    def place(random, n):
        return random.choice([random.randint(1, n), int(n ** random.random()), n + 1 - int(n ** random.random())])

    def interval(kind, mixed):
        return lambda random: (
            any_posterior(random, mixed).new_species_interval,
            (size(random), level(random), kind),
            {},
        )

    def one_value(method):
        def draw(random):
            post, m = any_posterior(random, False), size(random)
            l = random.choice([place(random, m), post.new_species_quantile(m, level(random))])
            return getattr(post, method), (m, l), {"digits": 30}

        return draw

    def stirling(random):
        n, alpha = size(random), any_posterior(random, False).prior.alpha
        return eb.stirling, (n, place(random, n), alpha, random.choice([0, scattered(random, -3, 9)])), {"digits": 30}

    heading(f"{count} random requests, CPU time", "median", "90%", "99%", "most", "target", "within it")
    for name, draw, target in [
        ("Equal tails", interval("equal-tail", False), 0.05),
        ("hpd", interval("hpd", False), 0.05),
        ("Equal tails, a mixture of two", interval("equal-tail", True), 0.05),
        ("hpd, a mixture of two", interval("hpd", True), 0.05),
        ("Distribution function, 30 digits", one_value("new_species_cdf"), 0.05),
        ("One probability, 30 digits", one_value("new_species_probability"), 0.02),
        ("One Stirling number, 30 digits", stirling, 0.02),
    ]:
        random, times = Random(name), []
        for _ in range(count):
            function, arguments, options = draw(random)
            forget()
            start = time.process_time()
            function(*arguments, **options)
            times.append(time.process_time() - start)
        times.sort()
        shares = (seconds(times[round(share * (count - 1))]) for share in (0.5, 0.9, 0.99, 1))
        row(name, *shares, seconds(target), f"{sum(each <= target for each in times) / count:.1%}")


def whole_law(*case):
    return len(list(posterior(*case).new_species_law(10**5, digits=15)))


def long_lists():
    heading("Long lists", "time (target 2 s)", "peak MiB")
    for case in [*CASES, ("no data", 0.25, 1), ("no data", 0.95, 1)]:
        took = timed(lambda: whole_law(*case), most=1)[0]
        row(f"The law of K at m = 10^5, 15 digits, {case}", seconds(took), f"{peak_mib(whole_law, *case):.0f}")


def commands(large):
    heading(f"Commands on {Path(large).name}", "time", "target")

    def run(command, flags, target):
        row(f"`{command} {flags}`", seconds(command_time(command, large, *flags.split(), most=1)), target)

    for prior in ("", " --prior pitman-yor", " --alpha 0.45 --theta 200", " --prior ngg --alpha 0.45 --beta 200"):
        run("discover", f"-m 1e6 -k 0..1000{prior}", "2 s")
    for family in default_families():
        run("predict", f"--coverage 0.999 --prior {family.name}", "5 s")
    run("predict", "-m 800000..1000000..1000 --alpha 0.45 --theta 200 --interval hpd", "no refusal")


if __name__ == "__main__":
    intervals(sys.argv[2] if len(sys.argv) > 2 else None)
    sweep()
    long_lists()
    commands(sys.argv[1])
