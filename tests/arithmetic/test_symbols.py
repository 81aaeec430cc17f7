import pytest
import sympy
import textbook
from sympy import Rational, rf

import exactbnp as eb

alpha, theta, gamma, zeta, n, j, m, k, r = sympy.symbols("alpha theta gamma zeta n j m k r")
SAMPLE = eb.Sample.from_frequencies({1: 2, 3: 1})
POINT = {alpha: Rational(1, 3), theta: Rational(3, 2), gamma: Rational(1, 2), zeta: Rational(2), n: 5, j: 3}
NUMERIC = eb.PitmanYor("1/3", "3/2")
PAIRS = {
    "pitman-yor": (eb.PitmanYor(alpha, theta), NUMERIC),
    "dirichlet": (eb.Dirichlet(theta), eb.Dirichlet("3/2")),
    "symmetric": (eb.SymmetricDirichlet(-alpha, 4), eb.SymmetricDirichlet("-1/3", 4)),
    "gnedin": (eb.Gnedin(gamma, zeta), eb.Gnedin("1/2", 2)),
    "gnedin, zeta = 0": (eb.Gnedin(gamma), eb.Gnedin("1/2")),
    "abstract": (eb.Gibbs(alpha, eb.GibbsV), NUMERIC),
    "sizes only": (NUMERIC, NUMERIC),
    "mixture": (
        eb.Mixture([(gamma, eb.Dirichlet(theta)), (1 - gamma, eb.Dirichlet(1))]),
        eb.Mixture([("1/2", eb.Dirichlet("3/2")), ("1/2", eb.Dirichlet(1))]),
    ),
}


def at(expression, **sizes):
    assert not expression.has(sympy.Float)
    value = expression.subs(POINT | {sympy.Symbol(name): size for name, size in sizes.items()}).doit()
    value = value.replace(eb.GibbsV, lambda a, b: eb.to_sympy(NUMERIC.V(a, b)))
    return value.replace(sympy.Function("c"), lambda i: SAMPLE.frequencies.get(int(i), 0))


@pytest.mark.parametrize("sample", [SAMPLE, eb.SymbolicSample(n, j)], ids=["counts", "open"])
@pytest.mark.parametrize(("symbolic", "numeric"), PAIRS.values(), ids=PAIRS)
def test_substituting_numbers_gives_the_exact_results(symbolic, numeric, sample):
    posterior, exact = symbolic.given(sample), numeric.given(SAMPLE)
    for method in ("discovery", "flp_discovery", "flp_discrepancy"):
        expression = getattr(posterior, method)(m, k)
        for draws, times in [(0, 0), (0, 1), (2, 0), (2, 1), (2, 2), (1, 4), (1, 6)]:
            assert at(expression, m=draws, k=times) == eb.to_sympy(getattr(exact, method)(draws, times))
    for method in ("expected_new_species", "new_species_variance", "coverage"):
        assert at(getattr(posterior, method)(m), m=3) == eb.to_sympy(getattr(exact, method)(3))
    assert at(posterior.new_species_law(m)[k], m=3, k=1) == eb.to_sympy(exact.new_species_law(3)[1])
    assert at(posterior.expected_species_seen(m, k), m=2, k=2) == eb.to_sympy(exact.expected_species_seen(2, 2))


@pytest.mark.parametrize("name", [name for name in PAIRS if name != "sizes only"])
def test_symbolic_parameters_with_numeric_sizes(name):
    symbolic, numeric = PAIRS[name]
    assert at(symbolic.V(n, j)) == at(symbolic.V(5, 3)) == eb.to_sympy(numeric.V(5, 3))
    assert at(symbolic.eppf(SAMPLE)) == eb.to_sympy(numeric.eppf(SAMPLE))
    assert at(symbolic.expected_species(n)) == eb.to_sympy(numeric.expected_species(5))
    assert list(map(at, symbolic.species_law(4))) == eb.to_sympy(numeric.species_law(4))
    profile = symbolic.given(SAMPLE).discovery_profile(2)
    assert list(map(at, profile)) == eb.to_sympy(numeric.given(SAMPLE).discovery_profile(2))


def test_pitman_yor_gives_proposition_4():
    new = eb.PitmanYor(alpha, theta).given(eb.SymbolicSample(n, j)).discovery(m, k, part="new")
    shared = (theta + j * alpha) * sympy.binomial(m, k) * rf(1 - alpha, k)
    assert new == shared * rf(theta + alpha + n, m - k) / rf(theta + n, m + 1)


def test_the_2012_formula_keeps_its_own_limit():
    positive = sympy.Symbol("k", integer=True, positive=True)
    d = sympy.Symbol("d", integer=True, nonnegative=True)
    posterior = eb.Gibbs(alpha, eb.GibbsV).given(eb.SymbolicSample(n, j))
    limits = {total.limits[0][1:] for total in posterior.flp_discovery(positive + d, positive).atoms(sympy.Sum)}
    assert (1, d) in limits
    assert (1, d + 1) not in limits


def test_stirling_numbers_are_polynomials_that_evaluate():
    assert eb.stirling(3, 1, alpha).expand() == ((1 - alpha) * (2 - alpha)).expand()
    expected = eb.to_sympy(textbook.stirling_row(5, Rational(1, 3), Rational(-2)))
    point = {alpha: Rational(1, 3), r: -2}
    assert [entry.subs(point) for entry in eb.stirling_row(5, alpha, r)] == expected
    assert [eb.stirling(n, k, alpha, r).subs({n: 5, k: i, **point}) for i in range(6)] == expected
    assert eb.generalized_rising_factorial(r, n, alpha).subs({n: 3, **point}) == Rational(-40, 9)


def test_they_print_as_in_the_papers():
    assert sympy.latex(eb.stirling(m, k, alpha, n - j)) == r"S_{m,\,k}^{-1, - \alpha, -\left(n - j\right)}"
    assert sympy.latex(eb.generalized_rising_factorial(r, n, alpha)) == r"\left(r\right)_{n \uparrow \alpha}"
    assert sympy.latex(eb.GibbsV(n, j) ** 2) == r"\left(V_{n,\,j}\right)^{2}"
    assert sympy.pretty(eb.stirling(m, k, alpha), use_unicode=False).split() == ["-1,", "-alpha", "S", "m,", "k"]
    assert str(eb.stirling(m, k, alpha, r)) == "StirlingS(m, k, alpha, r)"


def test_floats_digits_and_wrong_symbolic_coefficients_are_refused():
    with pytest.raises(eb.InputError, match="no Float"):
        eb.PitmanYor(0.5 * alpha, 1)
    with pytest.raises(eb.InputError, match="symbols"):
        eb.PitmanYor(alpha, 1).V(3, 2, digits=5)
    with pytest.raises(eb.InputError, match="recursion"):
        eb.Gibbs(0, lambda a, b: theta ** (b - 1) / rf(theta + 2, a - 1)).V(4, 2)
    with pytest.raises(eb.LimitError, match="symbolic terms"):
        eb.stirling_row(10**4, alpha)
