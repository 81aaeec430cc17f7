import pickle
import random
from fractions import Fraction

import pytest
import sympy
import textbook
from process_oracle import Process

import exactbnp as eb
from exactbnp.oracle.cases import cases, two_urns
from exactbnp.oracle.urn import Urn
from exactbnp.quantities.catalogue import quantity_named

PRIORS = [
    eb.PitmanYor("1/3", "-1/5"),
    eb.PitmanYor("1/2", 0),
    eb.Dirichlet(1),
    eb.SymmetricDirichlet("-2/3", 4),
    eb.Gnedin(3, 5),
    eb.Gibbs("1/2", two_urns),
    eb.Mixture([("1/3", eb.Dirichlet("1/3")), ("2/3", eb.Dirichlet(4))]),
]
COUNTS = ["K", "L", "R", "M(1)", "M(2)", "M(3)", "Old(1)", "Old(3)", "New(1)", "New(2)"]
MASSES = ["D(0)", "D(1)", "D(2)", "PowerSum(1)", "PowerSum(2)", "PowerSum(3)"]
SMALL = eb.Sample.from_abundances([2, 1])
EST = eb.PitmanYor("0.669", "46.241").given(eb.datasets.load("naegleria_aerobic"))


def process(prior, sizes):
    return Process(prior.alpha, Urn(prior).V, sizes)


def some_statistic(generator):
    monomial = generator.choices(COUNTS, k=generator.randint(0, 4)) + generator.choices(
        MASSES, k=generator.randint(0, 2)
    )
    return f"{'*'.join(monomial) or 1} - {generator.choice(COUNTS)}/3"


@pytest.mark.parametrize("seed", range(140))
def test_any_polynomial_has_the_enumerated_mean(seed):
    generator = random.Random(seed)
    prior, text, m = PRIORS[seed % len(PRIORS)], some_statistic(generator), generator.randint(0, 4)
    sizes = generator.choice([(), (1,), (2, 1), (1, 1, 3), (2, 2)])
    model = prior.given(eb.Sample.from_abundances(sizes)) if sizes else prior
    truth = process(prior, sizes).mean(text, m)
    assert model.expect(text, m) == truth, text
    assert truth in model.expect(text, m, digits=25)
    if sizes:
        # The audit's own enumeration is a third computation.
        [case] = cases([prior], [model.sample], [m])
        assert quantity_named(text).by_enumeration(case) == {(m,): truth}


@pytest.mark.parametrize("prior", PRIORS, ids=repr)
@pytest.mark.parametrize("sizes", [(), (1, 1, 1), (3, 1, 2)])
def test_every_count_has_the_enumerated_law_and_intervals(prior, sizes):
    model, level = prior.given(eb.Sample.from_abundances(sizes)) if sizes else prior, Fraction(4, 5)
    for text in COUNTS:
        for m in (0, 1, 4):
            truth, law = process(prior, sizes).law(text, m), model.law(text, m)
            assert [law[x] for x in range(12)] == [truth[x] for x in range(12)], (text, m)
            assert law.mean() == sum(x * p for x, p in truth.items())
            assert law.variance() == sum(x * x * p for x, p in truth.items()) - law.mean() ** 2
        assert model.interval(text, m, level) == (
            textbook.quantile(truth, 0.1),
            textbook.quantile(truth, (1 + level) / 2),
        )
        every = {x: truth[x] for x in range(12)}
        assert model.interval(text, m, level, "hpd") == textbook.shortest_run(every, level)


def test_covariances_are_those_of_the_enumeration():
    for prior in PRIORS:
        oracle, posterior = process(prior, (2, 1)), prior.given(SMALL)
        for x, y in [("M(1)", "M(2) + 5"), ("D(0)", "K"), ("PowerSum(2)", "PowerSum(2)")]:
            truth = oracle.mean(f"({x})*({y})", 3) - oracle.mean(x, 3) * oracle.mean(y, 3)
            assert posterior.covariance(x, y, 3) == truth
        assert posterior.variance(x, 3) == truth


@pytest.mark.parametrize("seed", range(24))
def test_a_symbolic_mean_takes_the_enumerated_values(seed):
    """Parameters, sizes, counts and the index k are all left open, and then given values."""
    generator = random.Random(seed)
    alpha, theta, n, j, m, k = sympy.symbols("alpha theta n j m k")
    factors = generator.choices([*COUNTS, *MASSES, "M(k)", "D(k)", "M(k)", "D(k)"], k=2)
    family = (eb.PitmanYor(alpha, theta), eb.Gibbs(alpha, eb.GibbsV), eb.Dirichlet(theta))[seed % 3]
    formula = family.given(eb.SymbolicSample(n, j)).expect("*".join(factors), m)
    prior = eb.Dirichlet("13/5") if seed % 3 == 2 else eb.PitmanYor("7/11", "13/5")
    point = {alpha: prior.alpha, theta: prior.theta, n: 4, j: 3, m: 4, k: 2}
    value = formula.subs(point).doit().replace(eb.GibbsV, lambda a, b: eb.to_sympy(prior.V(a, b)))
    value = value.replace(sympy.Function("c"), lambda i: {1: 2, 2: 1}.get(i, 0))
    assert value == sympy.Rational(process(prior, (2, 1, 1)).mean("*".join(factors).replace("(k)", "(2)"), 4)), factors


def test_a_symbolic_result_is_zero_and_not_nan_outside_its_support():
    m, k = sympy.symbols("m k")
    for prior in [eb.PitmanYor("1/2", 0), eb.Gnedin("1/2"), eb.Dirichlet(2), eb.SymmetricDirichlet(-1, 3)]:
        formula, truth = prior.species_law(m)[k], process(prior, ()).law("K", 3)
        assert [formula.subs({m: 3, k: x}).doit() for x in range(4)] == [truth[x] for x in range(4)]
    prior = eb.PitmanYor("1/2", 1)
    formula = prior.given(eb.Sample.from_abundances([1])).expect("New(2)^2", m)
    assert [formula.subs(m, x) for x in range(5)] == [process(prior, (1,)).mean("New(2)^2", x) for x in range(5)]


def test_a_law_with_symbolic_parameters():
    theta = sympy.Symbol("theta")
    law, truth = (
        eb.PitmanYor("1/2", theta).given(SMALL).law("M(1)", 2),
        process(eb.PitmanYor("1/2", 3), (2, 1)).law("M(1)", 2),
    )
    assert [p.subs(theta, 3) for p in law] == [truth[x] for x in range(4)]


def test_a_statistic_in_sympy_is_the_same_as_in_text():
    K, M, x = sympy.Symbol("K"), sympy.Function("M"), sympy.Symbol("x + 1")
    posterior = PRIORS[0].given(SMALL)
    assert posterior.expect(K * M(1) - M(2) ** 2 / 3, 3) == posterior.expect("K*M(1) - M(2)^2/3", 3)
    assert posterior.expect(x * K, 3) == x * eb.to_sympy(posterior.expect("K", 3))


def test_sums_factorials_and_the_sizes_may_be_written():
    posterior = PRIORS[4].given(SMALL)
    assert posterior.expect("Sum(k*M(k), (k, 1, n + m)) / (n + m)", 4) == 1
    assert posterior.variance("Sum(M(k), (k, 1, 7)) - K", 4) == 0
    assert posterior.expect("binomial(K, 2) + ff(L, 2) - rf(R, 2)", 4) == posterior.expect(
        "(K^2-K)/2 + L^2-L - R^2-R", 4
    )


def test_a_large_law_has_the_moments_of_the_general_formula():
    for text in ("M(1)", "M(2)", "R"):
        law = EST.law(text, 60, digits=20)
        for power in (0, 1, 2):
            moment = sum(x**power * p.lower for x, p in enumerate(law))
            assert abs(moment / EST.expect(f"{text}^{power}", 60) - 1) < 1e-19


def test_closed_forms_agree_with_the_general_sums():
    general = eb.Gibbs(EST.prior.alpha, EST.prior.V).given(EST.sample)
    for text in ("K^3", "K*M(2)*D(1)", "L*R"):
        assert EST.expect(text, 25) == general.expect(text, 25)


def test_huge_sizes_and_indices():
    assert EST.expect("D(10^9)", 10**12, digits=20).ball().overlaps(EST.discovery(10**12, 10**9, digits=20).ball())
    assert EST.variance("M(1)", 10**12, digits=30) > 0


def test_a_constant_has_variance_exactly_zero_under_an_irrational_prior():
    posterior = eb.NGG("1/2", 1).given(SMALL)
    assert posterior.variance("M(1)", 0, digits=10) == 0
    assert posterior.expect("Old(1)*(Old(1) - 1)", 5, digits=10) == 0


def test_a_law_pickles():
    law = PRIORS[0].given(SMALL).law("M(1)", 3)
    assert pickle.loads(pickle.dumps(law)).mean() == law.mean()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("K/L", "divides by a random number"),
        ("2^K", "is random"),
        ("K^(1/2)", "whole number"),
        ("M(0)", "1 or more"),
        ("M(K)", "is random"),
        ("M(1.5)", "whole number"),
        ("M", "needs an index"),
        ("M(k)", "no value here"),
        ("log(K)", "polynomial in the counts"),
        ("K!", "no polynomial"),
        ("K/0", "divides by zero"),
        ("K +", "syntax error"),
        ("__import__('os')", "polynomial in the counts"),
        ("K^1000", "degree 60"),
        ("9^9^9^9", "limit"),
        ("Sum(M(k), (k, 1, 10^9))", "5,000 terms"),
        ("Sum(M(k), (k, 1, 50))^9", "5,000 terms"),
        (3, "text or a sympy expression"),
        (0.5 * sympy.Symbol("K"), "Float"),
    ],
)
def test_a_bad_statistic_is_refused_with_its_cause(text, message):
    with pytest.raises(eb.InputError, match=message):
        EST.expect(text, 5)


def test_a_law_that_is_not_offered_says_what_is():
    for text in ("K + L", "D(0)", "2*K", "K - 1"):
        with pytest.raises(eb.InputError, match="one of the counts"):
            EST.law(text, 5)
    with pytest.raises(eb.LimitError, match="mean and variance"):
        EST.interval("M(1)", 10**5)
    with pytest.raises(eb.InputError, match="digits"):
        EST.new_species_interval(5, digits="banana")
