"""Every public function and command, in each mode and under each prior, at one size and at ten times that size.

python -m benchmarks.everything LARGE_FREQUENCY_TABLE [WORD ...] runs the cases whose line has all the words.
A word may be a regular expression.
Each measurement is a forked process, so its time includes nothing cached and its peak memory is its own.
"""

import contextlib
import io
import json
import multiprocessing
import re
import sys
import tempfile
from pathlib import Path

import matplotlib
import sympy

import exactbnp as eb
from benchmarks.harness import heading, resident_peak_mib, row, seconds, timed
from exactbnp.cli.app import build, run

TIMEOUT = 30
alpha, theta, m, k, n = sympy.symbols("alpha theta m k n")
PRIORS = {
    "PitmanYor": eb.PitmanYor(0.43, 87.5),
    "PitmanYor, 17 digits near 1": eb.PitmanYor("0.99912345678901234", "12.345678901234567"),
    "Dirichlet": eb.Dirichlet(66.1),
    "SymmetricDirichlet": eb.SymmetricDirichlet(-0.4, 10**6),
    "Gnedin": eb.Gnedin(0.29, 3),
    "NGG": eb.NGG(0.43, 21),
    "Mixture": eb.Mixture([(0.4, eb.PitmanYor(0.43, 87.5)), (0.6, eb.PitmanYor(0.43, 9))]),
    "Gibbs": eb.Gibbs(0.43, eb.PitmanYor(0.43, 87.5).V),
    "MFM": eb.MixtureOfFiniteMixtures(0.7, "geometric(1/900)"),
    "AldousPitman": eb.AldousPitman(6.1),
    "StirlingGamma": eb.StirlingGamma(9, 0.3, 120),
    "PitmanYor at 1/pi": eb.PitmanYor("1/pi", 87.5),
}
IRRATIONAL = {"NGG", "MFM", "AldousPitman", "StirlingGamma", "PitmanYor at 1/pi"}
SYMBOLIC_PRIORS = {
    "PitmanYor": eb.PitmanYor(alpha, theta),
    "Dirichlet": eb.Dirichlet(theta),
    "SymmetricDirichlet": eb.SymmetricDirichlet(-alpha, n),
    "Gnedin": eb.Gnedin(alpha, theta),
    "NGG": eb.NGG(alpha, theta),
    "Mixture": eb.Mixture([(0.4, eb.PitmanYor(alpha, theta)), (0.6, eb.PitmanYor(alpha, 9))]),
    "Gibbs": eb.Gibbs(alpha, eb.GibbsV),
}
MODES = {"exact": None, "certified": 15}

# name -> a call on (prior or posterior, size, digits)
OF_PRIOR = {
    "V": lambda p, s, d: p.V(s + 3, 3, digits=d),
    "species_law": lambda p, s, d: p.species_law(s, digits=d),
    "expected_species": lambda p, s, d: p.expected_species(s, digits=d),
}
OF_POSTERIOR = {
    "eppf": lambda q, s, d: q.prior.eppf(q.sample, digits=d),
    "discovery": lambda q, s, d: q.discovery(s, 3, digits=d),
    "discoveries": lambda q, s, d: q.discoveries(s, range(10), digits=d),
    "flp_discovery": lambda q, s, d: q.flp_discovery(s, 3, digits=d),
    "flp_discrepancy": lambda q, s, d: q.flp_discrepancy(s, 3, digits=d),
    "flp_comparison": lambda q, s, d: q.flp_comparison(s, range(5), digits=d),
    "expected_new_species": lambda q, s, d: q.expected_new_species(s, digits=d),
    "new_species_variance": lambda q, s, d: q.new_species_variance(s, digits=d),
    "new_species_law": lambda q, s, d: q.new_species_law(s, digits=d),
    "new_species_probability": lambda q, s, d: q.new_species_probability(s, 7, digits=d),
    "coverage": lambda q, s, d: q.coverage(s, digits=d),
    "rare_species_probability": lambda q, s, d: q.rare_species_probability(s, 5, digits=d),
    "expected_species_seen": lambda q, s, d: q.expected_species_seen(s, 3, digits=d),
    "expected_frequencies": lambda q, s, d: q.expected_frequencies(s, range(1, 6), digits=d),
    "expected_species_seen_at_least": lambda q, s, d: q.expected_species_seen_at_least(s, 4, digits=d),
    "expect": lambda q, s, d: q.expect("K*M(1) - New(2)^2", s, digits=d),
    "variance": lambda q, s, d: q.variance("D(1)", s, digits=d),
    "covariance": lambda q, s, d: q.covariance("L", "M(3)", s, digits=d),
}
NUMERIC_ONLY = {
    "law": lambda q, s, d: q.law("New(2)", s // 2, digits=d),
    "new_species_cdf": lambda q, s, d: q.new_species_cdf(s, 7, digits=d),
    "compute": lambda q, s, d: eb.compute("Pr(L = l)", q, m=s, l=5, digits=d),
    "discovery_profile": lambda q, s, d: q.discovery_profile(s, digits=d),
    "discovery_interval": lambda q, s, d: q.discovery_interval(s, digits=d),
    "accumulation_curve": lambda q, s, d: q.accumulation_curve([s // 10, q.sample.n + s], digits=d),
}
WITHOUT_DIGITS = {
    "interval": lambda q, s, d: q.interval(f"D({s // 500})", 0),
    "new_species_interval": lambda q, s, d: q.new_species_interval(s, kind="hpd"),
    "new_species_quantile": lambda q, s, d: q.new_species_quantile(s, 0.5),
    "draws_for_coverage": lambda q, s, d: q.draws_for_coverage(q.coverage(s, digits=15).lower),
    "simulate": lambda q, s, d: q.simulate(s, seed=1),
}
# name -> a call on (size, alpha, digits)
OF_NUMBERS = {
    "stirling": lambda s, a, d: eb.stirling(s, s // 3, a, 2, digits=d),
    "stirling_row": lambda s, a, d: eb.stirling_row(s, a, 2, digits=d),
    "stirling_triangle": lambda s, a, d: eb.stirling_triangle(s // 4, a, 2, digits=d),
    "generalized_factorial_coefficient": lambda s, a, d: eb.generalized_factorial_coefficient(s, 3, a, digits=d),
    "rising_factorial": lambda s, a, d: eb.rising_factorial(a, s, digits=d),
    "generalized_rising_factorial": lambda s, a, d: eb.generalized_rising_factorial(3, s, a, digits=d),
    "hsu_shiue": lambda s, a, d: eb.hsu_shiue(s, s // 3, 2, a, digits=d),
    "charalambides": lambda s, a, d: eb.charalambides(s, s // 3, a, digits=d),
}
CLAIM = "Sum(binomial(m,l)*rf(a,l)*rf(b,m-l),(l,0,m))", "rf(a+b,m)"
# These only name, convert or describe; none has a size to grow with.
UNTIMED = {
    "to_hsu_shiue",
    "from_hsu_shiue",
    "to_charalambides",
    "from_charalambides",
    "to_sympy",
    "family",
    "parameter",
}


def engine_cases(samples):
    for mode, digits in MODES.items():
        for a in ("0.43", "1/3", "0", "-1", "0.99912345678901234"):
            for name, call in OF_NUMBERS.items():
                yield name, f"{mode}, alpha = {a}", 100, lambda s, c=call, a=a, d=digits: c(s, a, d)
        for label, prior in PRIORS.items():
            if label in IRRATIONAL and digits is None:
                continue
            for name, call in OF_PRIOR.items():
                yield name, f"{mode}, {label}", 50, lambda s, c=call, p=prior, d=digits: c(p, s, d)
            for data, sample in samples.items():
                # An exact V, or one of the user's, has as many digits as the sample has individuals.
                if data == "large" and (label == "Gibbs" or (label == "Mixture" and digits is None)):
                    continue
                for name, call in (OF_POSTERIOR | NUMERIC_ONLY | (WITHOUT_DIGITS if digits else {})).items():
                    if (name, data, digits) != ("eppf", "large", None):
                        call_at = lambda s, c=call, p=prior, x=sample, d=digits: c(p.given(x), s, d)  # noqa: E731
                        yield name, f"{mode}, {label}, {data}", 50, call_at
        for data, x in samples.items():
            for call in (eb.good_turing, eb.good_toulmin, eb.good_toulmin_discovery, eb.rarefaction):
                yield call.__name__, f"{mode}, {data}", 14, lambda s, f=call, x=x, d=digits: f(x, s, digits=d)
    for name, call in OF_NUMBERS.items():
        yield name, "symbolic", 4, lambda s, c=call: c(s, alpha, None)
    for label, prior in SYMBOLIC_PRIORS.items():
        for name, call in OF_PRIOR.items():
            yield name, f"symbolic, {label}", None, lambda _, c=call, p=prior: c(p, m, None)
        for name, call in OF_POSTERIOR.items():
            yield name, f"symbolic, {label}", None, lambda _, c=call, p=prior: c(p.given(samples["small"]), m, None)


def other_cases(samples, folder):
    small, prior = samples["small"], PRIORS["PitmanYor"]
    for data, x in samples.items():
        for family in (eb.PitmanYor, eb.Dirichlet, eb.Gnedin, eb.NGG):
            yield "fit", f"{family.__name__}, {data}", 1, lambda s, f=family, x=x: eb.fit(scaled(x, s), f)
        forecast = eb.forecast(x)
        yield "forecast", data, 1, lambda s, x=x: eb.forecast(scaled(x, s)).new_species(10 * s * x.n)
        yield "forecast", f"discoveries, {data}", 20, lambda s, f=forecast, x=x: f.discoveries(x.n, range(s))
        yield "diversity", f"sites, {data}", 2, lambda s, x=x: eb.diversity({i: scaled(x, i + 1) for i in range(s)})
        yield "compare_fits", data, 1, lambda s, x=x: eb.compare_fits(scaled(x, s))
        for method in ("dp-mixture", "moment", "pitman-yor", "finite-gibbs", "gnedin", "chao1", "ace", "jackknife"):
            call = lambda s, x=x, how=method: eb.population_size(scaled(x, s), how, seed=1)  # noqa: E731
            yield "population_size", f"{method}, {data}", 1, call
    yield "compare_population_sizes", "small", None, lambda _: eb.compare_population_sizes(small, seed=1)
    yield "calibrate", "PitmanYor", 500, lambda s: eb.calibrate(eb.PitmanYor, s, s // 4, alpha=0.3)
    yield "verify", "Gnedin, small", 2, lambda s: eb.verify(PRIORS["Gnedin"], small, s, proofs=False)
    certificate = eb.prove(*CLAIM).certificate
    yield "prove", "", None, lambda _: eb.prove(*CLAIM)
    yield "check", "", None, lambda _: eb.check(certificate)
    for family in ("pitman-yor", "gibbs", "gnedin"):
        yield "derive", f"Var(M(k)), {family}", 1, lambda s, f=family: assured(eb.derive(f"Var(M({s}))", prior=f))
        yield "audit", f"E(L), {family}", None, lambda _, f=family: eb.audit("m*V(n+1,j+1)/V(n,j)", "E(L)", prior=f)
    yield "prove", "E(L)", None, lambda _: assured(eb.prove("E(L)", "m*V(n+1,j+1)/V(n,j)", prior="gibbs"))
    for size in (5, 50):
        claims = (f'[[claim]]\nname = "c{i}"\nstatement = "{CLAIM[0]} + {i} = {CLAIM[1]} + {i}"\n' for i in range(size))
        (folder / f"claims{size}.toml").write_text("version = 1\n" + "".join(claims))
    yield "prove_file", "claims", 5, lambda s: eb.prove_file(folder / f"claims{s}.toml")
    variance = SYMBOLIC_PRIORS["PitmanYor"].given(small).new_species_variance(m)
    yield "leading_term", "", None, lambda _: eb.leading_term(variance, m)
    yield "formula_book", "", None, lambda _: eb.formula_book()
    yield "derive", "", None, lambda _: eb.derive(CLAIM[0])
    yield "repair", "", None, lambda _: eb.repair(CLAIM[0].replace("0,m)", "1,m)"), CLAIM[1])
    yield "audit", "", None, lambda _: eb.audit("V(n+m,j+l)/V(n,j)*S(m,l,alpha,j*alpha-n)", "law")
    for size in (200, 2000):
        eb.reference_table("species-law", prior=prior, n=size, double=True).save(folder / f"law{size}.csv")
        (folder / f"labels{size * 500}.txt").write_text("".join(f"s{i * i % 9973}\n" for i in range(size * 500)))
    yield "reference_table", "doubles", 200, lambda s: eb.reference_table("species-law", prior=prior, n=s, double=True)
    yield "read_table", "", 200, lambda s: eb.read_table(folder / f"law{s}.csv")
    yield "grade", "", 200, lambda s: eb.grade(folder / f"law{s}.csv", "species-law")
    for read in (eb.read_sample, eb.read_samples, eb.read_data):
        yield read.__name__, "labels", 100_000, lambda s, f=read: f(folder / f"labels{s}.txt")
    study = {"settings": ["2"], "sizes": [1000], "workers": 1}
    eb.run_study(folder / "study", replicates=2, **study)
    yield "run_study", "replicates", 2, lambda s: eb.run_study(replicates=s, **study)
    yield "load_study", "", None, lambda _: eb.load_study(folder / "study")
    posterior = prior.given(small)
    for name in ("discovery_curve", "discovery_profile", "published_against_corrected", "accumulation_curve"):
        yield f"plots.{name}", "", 200, lambda s, name=name: getattr(eb.plots, name)(posterior, s)
    yield "plots.coverage_curve", "", 200, lambda s: eb.plots.coverage_curve(posterior, s)
    yield "plots.fitted_frequencies", "", 10, lambda s: eb.plots.fitted_frequencies(posterior, range(1, s))
    yield "plots.law", "", 50, lambda s: eb.plots.law(prior.species_law(s, digits=5))
    yield "plots.triangle", "", 20, lambda s: eb.plots.triangle(s, 0.43)
    sites = eb.diversity({"one": small, "two": scaled(small, 2)})
    yield "plots.diversity_curves", "", None, lambda _: eb.plots.diversity_curves(sites)
    estimate = eb.population_size(small, seed=1)
    comparison = eb.compare_population_sizes(small, ["chao1", "ace"])
    yield "plots.posterior_of_size", "", None, lambda _: eb.plots.posterior_of_size(estimate)
    yield "plots.size_intervals", "", None, lambda _: eb.plots.size_intervals(comparison)
    yield "plots.save", "", None, lambda _: eb.plots.save(eb.plots.triangle(20, 0.43), folder / "figure.png")
    (folder / "proof.json").write_text(json.dumps(certificate))


def command_cases(large, folder):
    lines = [
        ("datasets", None),
        ("verify", None),
        ("stirling {size} --alpha 0.43", 100),
        *((f"discover {data} -m {{size}} -k 0..9", 1000) for data in ("cottontail", large)),
        *((f"predict {data} -m {{size}}", 1000) for data in ("cottontail", large)),
        *((f"expect {data} Var(M(1)) -m {{size}}", 1000) for data in ("cottontail", large)),
        (f"prove --file {folder}/claims{{size}}.toml", 5),
        ("derive Cov(M(1),M(2)) --prior pitman-yor", None),
        *(
            (f"{name} {data}", None)
            for name in ("fit", "diversity", "population --seed 1")
            for data in ("cottontail", large)
        ),
        ("table discovery cottontail --alpha 0.43 --theta 87.5 -m 1..{size} -k 0..9 --digits 20", 50),
        ("prove {} {}".format(*CLAIM), None),
        (f"derive {CLAIM[0]}", None),
        (f"check {folder / 'proof.json'}", None),
        ("audit c(k)*(k-alpha)/(theta+n) -q discovery --assume m=0 --assume k>=1", None),
        (f"study {folder}/s{{size}} --setting 2 --sizes 1000 --replicates {{size}} --workers 1", 2),
    ]
    for line, size in lines:
        name, _, rest = line.partition(" ")
        yield (
            f"exactbnp {name}",
            re.sub(r"\S*/(?=\w+[.{])", "", rest)[:50],
            size,
            lambda s, line=line: command(line.format(size=s)),
        )


def command(line):
    """In process, so without the start-up that benchmarks.certified measures."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(messages := io.StringIO()):
        status = run(line.split())
    assert status == 0, messages.getvalue()


def assured(result):
    assert result.certificate, result.reason


def scaled(sample, factor):
    return eb.Sample.from_frequencies({i: c * factor for i, c in sample.counts})


def measure(call, size):
    """(seconds, peak MiB above the idle process), or the reason why there are none."""

    def work():
        idle = resident_peak_mib()
        try:
            sender.send((timed(lambda: call(size), budget=0.05, most=3)[0], resident_peak_mib() - idle))
        except eb.ExactBNPError as error:
            sender.send(f"refused: {str(error)[:60]}")

    receiver, sender = multiprocessing.Pipe(duplex=False)
    (process := multiprocessing.get_context("fork").Process(target=work)).start()
    sender.close()
    result = receiver.recv() if receiver.poll(TIMEOUT) else f"over {TIMEOUT} s"
    process.kill()
    process.join()
    return result


def main(large, *words):
    matplotlib.use("agg")
    samples = {"small": eb.datasets.load("cottontail"), "large": eb.read_sample(large)}
    with tempfile.TemporaryDirectory() as name:
        cases = [*engine_cases(samples), *other_cases(samples, Path(name)), *command_cases(large, Path(name))]
        public = {*eb.__all__, *(f"plots.{f}" for f in eb.plots.__all__)} - {"plots", "datasets"}
        public |= {f"exactbnp {c.name}" for c in build().registered_commands}
        missing = {name for name in public if name[0].islower()} - UNTIMED - {case[0] for case in cases}
        assert not missing, f"no case for {missing}"
        heading("Call", "Case", "Size", "Time", "At 10 times the size", "Growth", "Peak MiB added")
        for name, case, size, call in cases:
            if all(re.search(word, f"{name} {case}") for word in words):
                results = [measure(call, s) for s in ([size, 10 * size] if size else [None])]
                times = [r if isinstance(r, str) else seconds(r[0]) for r in results]
                done = [r for r in results if not isinstance(r, str)]
                growth = f"{done[1][0] / done[0][0]:.1f}x" if len(done) == 2 else ""
                row(name, case, size or "", *[*times, ""][:2], growth, f"{max((r[1] for r in done), default=0):.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
