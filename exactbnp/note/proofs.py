"""The results of Cerquetti's note as claims for all m and k, each proved and replayed by the checker."""

from dataclasses import dataclass

from exactbnp.proof.kernel.claim import Verdict
from exactbnp.theorems.prove import prove

# Left side, right side, the integers, and the hypotheses.
Identity = tuple[str, str, str, tuple[str, ...]]

_R = "n - j*alpha"
_R_OLD = "n - j*alpha - i + alpha"
_GIBBS = "V(n + m + 1, j + l)/V(n, j)"
_PITMAN_YOR = "grf(theta + j*alpha, l, alpha)/rf(theta + n, m + 1)"
_NEW_OF_7 = (
    "(theta + j*alpha)/(theta + n)*binomial(m, k)*rf(1 - alpha, k)*rf(theta + alpha + n, m - k)/rf(theta + n + 1, m)"
)
_OLD_OF_7 = "binomial(m, k - i)*rf(theta + n - i + alpha, m - k + i)*rf(i - alpha, k + 1 - i)/rf(theta + n, m + 1)"
_UNSEEN = "(theta + j*alpha)*rf(theta + alpha + n, m)/((theta + n)*rf(theta + n + 1, m))"

PATHS = (
    "a path of m draws that finds l new species has probability V(n+m, j+l)/V(n, j) times a weight free of V; "
    "with r = n - j alpha, these weights add to S(m, l, alpha, r)"
)
NEW_RECURRENCE = (
    "counting the new species of size k, the weights add to A(m,k,l), where A = 0 at m = 0 and at k = 0, and "
    "A(m+1,k,l) = (r + m - k - (l-1) alpha) A(m,k,l) + (k-1-alpha) A(m,k-1,l) + A(m,k,l-1) + [k=1] S(m,l-1,alpha,r)"
)
OLD_RECURRENCE = (
    "where one old species of size i gains t, the weights add to B(m,t,l), where B(0,t,l) = [t=l=0], and "
    "B(m+1,t,l) = (r - i + alpha + m - t - l alpha) B(m,t,l) + (i+t-1-alpha) B(m,t-1,l) + B(m,t,l-1)"
)
ZERO_BINOMIAL = "a term of (7) whose binomial coefficient is zero is read as zero"
NEXT_DRAW = "the next draw then joins a given species of size k with probability (k - alpha) V(n+m+1, j+l)/V(n+m, j+l)"


@dataclass(frozen=True)
class NoteProof:
    """One result. It follows from the `premises` and the identities in `verdicts`."""

    name: str
    what: str
    scope: str
    premises: tuple[str, ...]
    verdicts: tuple[Verdict, ...]

    @property
    def proved(self) -> bool:
        return bool(self.verdicts) and all(verdict.status == "proved" for verdict in self.verdicts)


def _equation_4(ratio: str, last: str = "m - k + 1") -> str:
    return f"rf(1 - alpha, k)*binomial(m, k)*Sum({ratio}*S(m - k, l - 1, alpha, {_R}), (l, 1, {last}))"


def _term_of_6(ratio: str) -> str:
    inner = f"Sum({ratio}*S(m - k + i, l, alpha, {_R_OLD}), (l, 0, m - k + i))"
    return f"binomial(m, k - i)*rf(i - alpha, k - i + 1)*{inner}"


def _remark_5(ratio: str, shortfall: str) -> Identity:
    difference = f"{_equation_4(ratio)} - {_equation_4(ratio, 'm - k')}"
    return difference, f"rf(1 - alpha, k)*binomial(m, k)*{shortfall}", "m, k", ("1 <= k <= m",)


def new_weight(m: str, k: str, l: str, r: str = "r") -> str:
    """A(m, k, l) according to Theorem 1, for k >= 1."""
    return f"rf(1 - alpha, {k} - 1)*binomial({m}, {k})*S({m} - ({k}), {l} - 1, alpha, {r})"


def old_weight(m: str, t: str, l: str, r: str = "r") -> str:
    """B(m, t, l) according to equation (6)."""
    return f"binomial({m}, {t})*rf(i - alpha, {t})*S({m} - ({t}), {l}, alpha, {r} - i + alpha)"


def _theorem_1() -> list[Identity]:
    a = new_weight

    def step(k: str, grown: str) -> str:
        return f"(r + m - {k} - (l - 1)*alpha)*{a('m', k, 'l')} + {a('m', k, 'l - 1')} + {grown}"

    total = f"Sum({a('m', 'k', 'l', _R)}*(k - alpha)*{_GIBBS}, (l, 0, m))"
    return [
        (a("0", "k", "l"), "0", "k, l", ("k >= 1",)),
        (a("m + 1", "1", "l"), step("1", "S(m, l - 1, alpha, r)"), "m, l", ()),
        (a("m + 1", "k", "l"), step("k", f"(k - 1 - alpha)*{a('m', 'k - 1', 'l')}"), "m, k, l", ("k >= 2",)),
        (total, _equation_4(_GIBBS), "m, k", ("k >= 1",)),
    ]


def _equation_6() -> list[Identity]:
    b = old_weight

    def step(t: str) -> str:
        return f"(r - i + alpha + m - {t} - l*alpha)*{b('m', t, 'l')} + {b('m', t, 'l - 1')}"

    total = f"Sum({b('m', 'k - i', 'l', _R)}*(k - alpha)*{_GIBBS}, (l, 0, m))"
    return [
        (b("0", "t", "l"), "0^t*0^l", "t, l", ()),
        (b("m + 1", "0", "l"), step("0"), "m, l", ()),
        (b("m + 1", "t", "l"), f"{step('t')} + (i + t - 1 - alpha)*{b('m', 't - 1', 'l')}", "m, t, l", ("t >= 1",)),
        (total, _term_of_6(_GIBBS), "m, k, i", ("1 <= i <= k",)),
    ]


def _proposition_4() -> list[Identity]:
    def coefficient(n: str, j: str) -> str:
        return f"(grf(theta + alpha, {j} - 1, alpha)/rf(theta + 1, {n} - 1))"

    ratio = f"{coefficient('n + m + 1', 'j + l')}/{coefficient('n', 'j')}"
    return [
        (ratio, _PITMAN_YOR, "n, j, m, l", ("1 <= j <= n",)),
        (_equation_4(_PITMAN_YOR), _NEW_OF_7, "m, k", ()),
        (_term_of_6(_PITMAN_YOR), _OLD_OF_7, "m, k, i", ("1 <= i <= k",)),
    ]


def _proposition_6() -> list[Identity]:
    new_part = "(theta + j*alpha)/(theta + n)*(1 - rf(theta + alpha + n, m)/rf(theta + n + 1, m))"
    return [
        (f"Sum({_NEW_OF_7}, (k, 1, m + n))", new_part, "m, n", ()),
        (f"Sum({_OLD_OF_7}, (k, i, m + n))", "(i - alpha)/(theta + n)", "m, n, i", ("1 <= i <= n",)),
        (f"{new_part} + (n - j*alpha)/(theta + n)", f"1 - {_UNSEEN}", "m", ()),
    ]


def note_proofs() -> list[NoteProof]:
    """Prove each result afresh. `prove` reports "proved" only once the checker has replayed the certificate."""

    def proof(name: str, what: str, scope: str, identities: list[Identity], *premises: str) -> NoteProof:
        return NoteProof(name, what, scope, premises, tuple(prove(*identity) for identity in identities))

    connection = ("Sum(S(m, l, alpha, r)*grf(x, l, alpha), (l, 0, m))", "rf(x + r, m)", "m", ())
    matlab = "rf(1 - alpha, k)*binomial(m, k)*(theta + j*alpha)*rf(theta + n + alpha, m - k)/rf(theta + n, m + 1)"
    return [
        proof("eq5", "(5): the numbers S are the connection coefficients", "all m, alpha, r and x", [connection]),
        proof(
            "theorem1",
            "Theorem 1, equation (4)",
            "all m and k >= 1; every Gibbs prior",
            _theorem_1(),
            PATHS,
            NEW_RECURRENCE,
            NEXT_DRAW,
        ),
        proof(
            "eq6",
            "(6): the term of each old species",
            "all m and 1 <= i <= k; every Gibbs prior",
            _equation_6(),
            PATHS,
            OLD_RECURRENCE,
            NEXT_DRAW,
        ),
        proof(
            "remark5-gibbs",
            "Remark 5: (4) less the 2012 sum is its last term",
            "all 1 <= k <= m; every Gibbs prior",
            [_remark_5(_GIBBS, "V(n + m + 1, j + m - k + 1)/V(n, j)")],
        ),
        proof(
            "proposition4",
            "Proposition 4: (4) and (6) give (7), term by term",
            "all m and k; every Pitman-Yor prior",
            _proposition_4(),
            ZERO_BINOMIAL,
        ),
        proof(
            "remark5",
            "Remark 5: the shortfall in closed form",
            "all 1 <= k <= m; every Pitman-Yor prior",
            [_remark_5(_PITMAN_YOR, "grf(theta + j*alpha, m - k + 1, alpha)/rf(theta + n, m + 1)")],
        ),
        proof(
            "proposition6",
            "Proposition 6: (7) adds to 1 over k",
            "all m; every Pitman-Yor prior",
            _proposition_6(),
            ZERO_BINOMIAL,
            "the finite sums over k and i may be swapped, and the sum of c_i (i - alpha) is n - j alpha",
        ),
        proof(
            "matlab",
            "The Matlab line is the new-species term of (7)",
            "all k <= m; every Pitman-Yor prior",
            [(matlab, _NEW_OF_7, "m, k", ("k <= m",))],
            "rising_factorial returns a logarithm, and the code's i is m",
        ),
    ]
