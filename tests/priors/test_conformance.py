"""The suite that every prior passes. A family enters it through the examples in its own declaration."""

import pickle
from collections import Counter
from fractions import Fraction
from itertools import islice

import pytest
import textbook
from gmpy2 import mpq
from process_oracle import Process

import exactbnp as eb
from exactbnp.families import all_families
from exactbnp.oracle.cases import is_rational, rational_prior, two_urns
from exactbnp.oracle.enumeration import outcomes
from exactbnp.oracle.urn import Urn, chance_of_new

EXAMPLES = [
    *(prior for family in all_families() for prior in family.example_priors()[-2:]),
    eb.PitmanYor("1/4", 0),
    eb.Gnedin("2/7"),
    eb.Gnedin("1/2", "-1/3"),
    eb.Mixture(
        [("1/4", eb.Gnedin("1/2")), ("1/2", eb.SymmetricDirichlet(-1, 2)), ("1/4", eb.SymmetricDirichlet(-1, 5))]
    ),
    eb.MixtureOfFiniteMixtures("2/3", {1: "1/4", 7: "3/4"}),
    eb.Gibbs("1/2", two_urns),
]
SAMPLES = [{1: 1}, {5: 1}, {1: 3}, {1: 1, 2: 1, 9: 1}]
DIGITS = 20


@pytest.fixture(params=EXAMPLES, ids=repr)
def prior(request):
    return request.param


def test_every_public_family_is_here():
    public = {value for name in eb.__all__ if name[0].isupper() and isinstance(value := getattr(eb, name), type)}
    families = {family for family in public if issubclass(family, eb.Prior)}
    assert all(any(isinstance(prior, family) for prior in EXAMPLES) for family in families)
    assert all(isinstance(prior, tuple(families - {eb.Prior})) for prior in EXAMPLES)


def check(prior, compute, expected):
    """The exact route gives the expected values, and the certified route encloses them tightly."""
    rational = is_rational(prior)
    if rational:
        assert list(compute(digits=None)) == list(expected)
    for ball, value in zip(compute(digits=DIGITS), expected, strict=True):
        # For an irrational prior the oracle is itself good to 30 digits only.
        slack = 0 if rational else abs(value) / 10**25
        assert ball.lower - slack <= value <= ball.upper + slack
        assert ball.upper - ball.lower <= abs(value) / 10**DIGITS


def walks(prior, most):
    urn = Urn(rational_prior(prior, 12 + most + 1))
    for frequencies in SAMPLES:
        for after in islice(outcomes(urn, frequencies), most + 1):
            if after.m in (0, 1, 2, most):
                yield prior.given(eb.Sample.from_frequencies(frequencies)), after, after.m


def test_v_follows_the_predictive_rule(prior):
    """This is all that ties an irrational V to its rule, since the other tests walk a stand-in made from V."""
    for n, j in [(1, 1), (5, 3), (40, 2)]:
        ratio = float(prior.V(n + 1, j + 1, digits=17)) / float(prior.V(n, j, digits=17))
        assert ratio == pytest.approx(float(chance_of_new(prior, n, j)), rel=1e-14)


def test_statistics_match_enumeration(prior):
    sizes, m, rational = (2, 1, 1), 3, rational_prior(prior, 12)
    posterior, process = prior.given(eb.Sample.from_abundances(sizes)), Process(rational.alpha, Urn(rational).V, sizes)
    for text in ("M(1)*M(2)", "K*L - R^2", "D(0)*D(1)", "PowerSum(2)*New(1)"):
        check(prior, lambda digits: [posterior.expect(text, m, digits=digits)], [process.mean(text, m)])
    for text in ("M(1)", "R", "L"):
        law = posterior.law(text, m, digits=DIGITS)
        truth = [process.law(text, m).get(x, 0) for x in range(len(law))]
        assert sum(truth) == 1
        check(prior, lambda digits: posterior.law(text, m, digits=digits), truth)


def test_partitions_have_the_probabilities_of_the_urn(prior):
    urn, law = Urn(rational_prior(prior, 6)), Counter()
    for sizes, ways in Counter(tuple(sorted(sizes)) for sizes in textbook.set_partitions(6)).items():
        probability = urn.partition_probability(Counter(sizes))
        check(prior, lambda digits, s=sizes: [prior.eppf(eb.Sample.from_abundances(s), digits=digits)], [probability])
        law[len(sizes)] += ways * probability
    assert sum(law.values()) == 1
    check(prior, lambda digits: prior.species_law(6, digits=digits), [law[j] for j in range(7)])
    check(prior, lambda digits: [prior.expected_species(6, digits=digits)], [sum(j * p for j, p in law.items())])
    check(prior, lambda digits: [prior.V(6, j, digits=digits) for j in range(1, 7)], [urn.V(6, j) for j in range(1, 7)])


def test_discovery_probabilities_match_enumeration(prior):
    for posterior, after, m in walks(prior, 9):
        ks = range(posterior.sample.n + m + 1)
        old, new = after.discovery("old"), after.discovery("new")
        truth = [old[k] + new[k] for k in ks]
        check(prior, lambda digits: posterior.discovery_profile(m, digits=digits), truth)
        check(prior, lambda digits: [posterior.discovery(m, k, digits=digits) for k in ks], truth)
        for part, values in (("old", old), ("new", new)):
            check(
                prior, lambda digits: posterior.discovery_profile(m, part=part, digits=digits), [values[k] for k in ks]
            )
        check(prior, lambda digits: [posterior.discovery(m, ks.stop + 3, digits=digits)], [0])
        check(prior, lambda digits: [posterior.coverage(m, digits=digits)], [1 - truth[0]])
        check(prior, lambda digits: [posterior.rare_species_probability(m, 2, digits=digits)], [sum(truth[:3])])


def test_the_2012_formula_loses_the_paths_on_which_all_other_draws_are_new(prior):
    for posterior, after, m in walks(prior, 4):
        old, new = after.discovery("old"), after.discovery("new")
        for k in range(m + 3):
            l = m - k + 1
            lost = after.counts.get(("new", l, k), 0)
            lost = lost and lost * after.urn.old(after.n + m, after.j + l, k)
            check(prior, lambda digits: [posterior.flp_discrepancy(m, k, digits=digits)], [lost])
            check(prior, lambda digits: [posterior.flp_discovery(m, k, digits=digits)], [old[k] + new[k] - lost])


def test_new_species_and_frequency_counts_match_enumeration(prior):
    for posterior, after, m in walks(prior, 9):
        law = [after.law.get(l, 0) for l in range(m + 1)]
        mean = sum(l * p for l, p in enumerate(law))
        variance = sum((l - mean) ** 2 * p for l, p in enumerate(law))
        check(prior, lambda digits: posterior.new_species_law(m, digits=digits), law)
        check(prior, lambda digits: [posterior.new_species_law(m, digits=digits).mean()], [mean])
        check(prior, lambda digits: [posterior.new_species_law(m, digits=digits).variance()], [variance])
        ks = range(1, posterior.sample.n + m + 2)
        counts = [after.expected_count(k) for k in ks]
        check(prior, lambda digits: posterior.expected_frequencies(m, ks, digits=digits), counts)
        for k in (1, 2, ks[-2], ks[-1]):
            at_least = [sum(counts[k - 1 :])]
            check(prior, lambda digits: [posterior.expected_species_seen_at_least(m, k, digits=digits)], at_least)


@pytest.mark.parametrize("level", [Fraction(1, 2), Fraction(9, 10)])
def test_intervals_match_enumeration(prior, level):
    tails = (1 - level) / 2, (1 + level) / 2
    for posterior, after, m in walks(prior, 9):
        law = {l: after.law.get(l, 0) for l in range(m + 1)}
        assert posterior.new_species_interval(m, level) == tuple(textbook.quantile(law, tail) for tail in tails)
        assert posterior.new_species_interval(m, level, "hpd") == textbook.shortest_run(law, level)
        chances = textbook.merged((after.urn.new(after.n + m, after.j + l), p) for l, p in after.law.items())
        ends = [textbook.quantile(chances, tail) for tail in tails]
        check(prior, lambda digits: posterior.discovery_interval(m, level, digits=digits), ends)
        ends = textbook.shortest_run(chances, level)
        check(prior, lambda digits: posterior.discovery_interval(m, level, "hpd", digits=digits), ends)


def test_simulation_follows_the_predictive_process(prior):
    frequencies, m, runs = {1: 1, 3: 1}, 4, 400
    posterior = prior.given(eb.Sample.from_frequencies(frequencies))
    after = next(islice(outcomes(Urn(rational_prior(prior, 9)), frequencies), m, None))
    draws = [posterior.simulate(m, seed=seed) for seed in range(runs)]
    assert draws[7] == posterior.simulate(m, seed=7)
    assert {draw.n for draw in draws} == {8}
    for k in range(1, 8):
        # A count of species seen k times lies in 0..8/k, which bounds its variance by 8/k times its mean.
        expected = float(after.expected_count(k))
        observed = sum(draw.frequencies.get(k, 0) for draw in draws) / runs
        assert abs(observed - expected) <= 3.5 * (expected * (8 // k) / runs) ** 0.5


def test_it_is_an_immutable_value(prior):
    assert pickle.loads(pickle.dumps(prior)) == prior
    assert isinstance(prior.alpha, mpq)
    with pytest.raises(AttributeError):
        prior.alpha = 0
