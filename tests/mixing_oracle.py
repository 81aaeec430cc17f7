"""Posteriors as sums and integrals in mpmath, from the priors' definitions. It shares no code with the package."""

from fractions import Fraction

from mpmath import mp


def real(x):
    x = Fraction(str(x))
    return mp.mpf(x.numerator) / x.denominator


def close(enclosure, truth, digits):
    return abs(real(enclosure.lower) - truth) <= abs(truth) / 10**digits


def beta_cdf(a, b, x):
    return mp.mpf(x >= 1) if x >= 1 or b == 0 else mp.betainc(a, b, 0, x, regularized=True)


class OverTheta:
    """A mixture of two-parameter priors, after a sample. `mean(f)` is the posterior mean of f(theta)."""

    def __init__(self, alpha, sizes, total):
        self.alpha, self.sizes, self.n, self.j = real(alpha), sizes, sum(sizes), len(sizes)
        self.total = lambda f: total(lambda theta: self.likelihood(theta) * f(theta))
        self.V = self.total(lambda theta: 1)

    def likelihood(self, theta):
        return mp.fprod(theta + i * self.alpha for i in range(1, self.j)) / mp.fprod(
            theta + i for i in range(1, self.n)
        )

    def mean(self, f):
        return self.total(f) / self.V

    def cdf(self, k, x):
        """Of D(k)."""
        if k == 0:
            old = self.n - self.j * self.alpha
            return 1 - self.mean(lambda theta: beta_cdf(old, mp.chop(theta + self.n - old), 1 - x))
        weight = self.sizes.count(k) * (k - self.alpha)
        return self.mean(lambda theta: beta_cdf(weight, theta + self.n - weight, x))

    def entropy(self):
        alpha, old = self.alpha, mp.fsum((i - self.alpha) * mp.digamma(i + 1 - self.alpha) for i in self.sizes)

        def given(theta):
            new = (theta + self.j * alpha) * mp.digamma(1 - alpha)
            return mp.digamma(theta + self.n + 1) - (new + old) / (theta + self.n)

        return self.mean(given)

    def new_species(self, m):
        alpha, n = self.alpha, self.n
        if alpha == 0:
            return self.mean(lambda theta: theta * (mp.digamma(theta + n + m) - mp.digamma(theta + n)))
        return self.mean(lambda x: (self.j + x / alpha) * (mp.rf(x + n + m, alpha) / mp.rf(x + n, alpha) - 1))


def two_parameter(alpha, weights, sizes):
    """`weights` maps theta to its prior probability."""
    return OverTheta(alpha, sizes, lambda f: mp.fsum(real(p) * f(real(theta)) for theta, p in weights.items()))


def finite_mixture(g, p, most, sizes):
    """N has probability p(N), and those above `most` are negligible."""
    weights = {real(g) * N: p(mp.mpf(N)) for N in range(len(sizes), most + 1)}
    return OverTheta(-Fraction(g), sizes, lambda f: mp.fsum(weight * f(theta) for theta, weight in weights.items()))


def stirling_gamma(a, b, M, sizes):
    def integral(f, first, last):
        """By the trapezoid rule in s, where log theta = sinh(s)."""
        steps = (mp.mpf(i) / 16 for i in range(first, last))
        points = ((mp.exp(mp.sinh(s)), mp.cosh(s)) for s in steps)
        return mp.fsum(
            slope * x ** real(a) / mp.fprod(x + i for i in range(M)) ** real(b) * f(x) for x, slope in points
        )

    # The posterior's tails are far shorter than the prior's.
    whole = integral(lambda x: 1, -72, 73)
    return OverTheta(0, sizes, lambda f: integral(f, -44, 44) / whole)


class HalfStable:
    """A Poisson-Kingman prior with alpha = 1/2. The unseen mass y has density `kernel(j, y) (1 - y)^(n - j/2 - 1)`."""

    def __init__(self, kernel, sizes):
        self.kernel, self.sizes, self.n, self.j = kernel, sizes, sum(sizes), len(sizes)
        self.whole = self.integral(self.n, self.j, lambda y: 1)

    def integral(self, n, j, f, end=1):
        return mp.quad(lambda y: self.kernel(j, y) * (1 - y) ** (n - j / 2 - 1) * f(y), [0, end / 4, end])

    def cdf(self, k, x):
        """Of D(k), which is 1 - y times an independent Beta."""
        if k == 0:
            return self.integral(self.n, self.j, lambda y: 1, x) / self.whole
        a, r = self.sizes.count(k) * (k - 0.5), self.n - self.j / 2
        return 1 - self.integral(self.n, self.j, lambda y: 1 - beta_cdf(a, r - a, x / (1 - y)), 1 - x) / self.whole

    def entropy(self):
        """The mean of -log of the share of the next individual's species, given where that individual falls."""
        n, j, r = self.n, self.j, self.n - self.j / 2

        def surprise(species, size):
            mean_log = self.integral(n + 1, species, lambda y: mp.log(1 - y)) / self.integral(
                n + 1, species, lambda y: 1
            )
            return mp.digamma(n + 1 - species / 2) - mp.digamma(size - 0.5) - mean_log

        new = self.integral(n, j, lambda y: y) / self.whole
        first = surprise(j, 1) + mp.digamma(0.5)
        return new * surprise(j + 1, 1) + (1 - new) * mp.fsum(
            (i - 0.5) / r * (first - mp.digamma(i + 0.5)) for i in self.sizes
        )


def aldous_pitman(c, sizes):
    """The total of the stable jumps is fixed at 1 / (2 c^2)."""
    return HalfStable(lambda j, y: y**-1.5 * mp.exp(-(real(c) ** 2) / (2 * y)), sizes)


def inverse_gaussian(beta, sizes):
    """NGG(1/2, beta). The total t is tilted by exp(-beta^2 t), and its integral is a Bessel function."""

    def kernel(j, y):
        order = (j + 1) / 2
        return y ** (order / 2 - 1.5) * bessel_k(order, real(beta) / mp.sqrt(y))

    def bessel_k(order, z):
        return mp.besselk(order, z) if z < 100 else 0

    return HalfStable(kernel, sizes)
