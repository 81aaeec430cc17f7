"""Figures of priors and posteriors. The values are certified; drawing rounds them."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from exactbnp.arithmetic.convert import any_symbols, count, describe, is_collection, rational, sizes_of
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.combinatorics import stirling_triangle
from exactbnp.errors import InputError, LimitError
from exactbnp.plots.canvas import COLORS, axes, plain
from exactbnp.posterior.posterior import Posterior
from exactbnp.posterior.results import Law
from exactbnp.progress import at_sizes
from exactbnp.sample import Sample, checked_sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DIGITS = 6
_POINTS = 25
_DEFAULT_K = 30
MAX_POINTS = 100_000
MAX_TRIANGLE = 1000
_STYLES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv"
_DRAWS = "further draws, m"
_FREQUENCY = "frequency, k"


def _grid(m: Any, n: int) -> list[int]:
    """The given values, or some up to a single m. The curves follow log(n + m), so that is evenly spaced."""
    if is_collection(m):
        return sorted(_listed(m, "m"))
    last = count(m, "m")
    between = (round(n * math.expm1(math.log1p(last / n) * i / (_POINTS - 1))) for i in range(_POINTS - 1))
    return sorted({*between, last})


def _listed(values: Iterable[Any], name: str) -> list[int]:
    listed = [count(value, name) for value in sizes_of(values, name, MAX_POINTS)]
    if not listed:
        raise InputError(f"there is no {name} to draw")
    return listed


def _sample(posterior: Posterior) -> Sample:
    if not isinstance(posterior, Posterior) or posterior.prior.symbolic:
        raise InputError(f"{describe(posterior)} must be a posterior without symbols: prior.given(sample)")
    return checked_sample(posterior.sample)


def _floats(values: Iterable[Any]) -> list[float]:
    return [float(value) for value in values]


def _line(ax: "Axes", xs: Sequence[int], ys: Iterable[Any], label: str | None, **style: Any) -> Any:
    """A line whose colour and dashes differ from those already drawn."""
    drawn = len(ax.lines)
    style = {"color": COLORS[drawn % len(COLORS)], "linestyle": _STYLES[drawn % len(_STYLES)], **style}
    return ax.plot(_floats(xs), _floats(ys), label=label and plain(label), **style)[0]


def _finish(ax: "Axes", x: str, y: str, whole_x: bool = False) -> "Axes":
    ax.set(xlabel=x, ylabel=y)
    if whole_x:
        ax.locator_params(axis="x", integer=True)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)
    return ax


def _log_scale(ax: "Axes", values: Iterable[Any]) -> None:
    if any(_floats(values)):
        ax.set_yscale("log", nonpositive="mask")


def discovery_curve(
    posterior: Posterior, m: Any, k: Any = 0, *, level: Any = 0.95, label: str | None = None, ax: "Axes | None" = None
) -> "Axes":
    """A discovery probability against m. That of a new species, k = 0, has an equal-tail band unless level=None."""
    ms, k = _grid(m, _sample(posterior).n), count(k, "k")
    banded = [] if level is None or k else ms
    ends = at_sizes(lambda m: posterior.discovery_interval(m, level, digits=_DIGITS), banded, "band")
    values = at_sizes(lambda m: posterior.discovery(m, k, digits=_DIGITS), ms, "points")
    ax = axes(ax)
    line = _line(ax, ms, values, label or "posterior mean")
    if ends:
        low, high = map(_floats, zip(*ends, strict=True))
        name = None if ax.collections else f"{100 * float(rational(level, 'level')):g}% credible band"
        ax.fill_between(_floats(ms), low, high, color=line.get_color(), alpha=0.2, linewidth=0, label=name)
    return _finish(ax, _DRAWS, "discovery probability" if k or len(ax.lines) > 1 else "probability of a new species")


def _chosen_ks(posterior: Posterior, m: int, ks: Iterable[Any] | None, least: int) -> list[int]:
    sample = _sample(posterior)
    return _listed(range(least, min(sample.n + m, _DEFAULT_K) + 1) if ks is None else ks, "k")


def discovery_profile(
    posterior: Posterior, m: Any, ks: Iterable[Any] | None = None, *, label: str | None = None, ax: "Axes | None" = None
) -> "Axes":
    """The probability that draw n + m + 1 was seen k times, against k; by default up to k = 30."""
    m = count(m, "m")
    wanted = sorted(_chosen_ks(posterior, m, ks, 0))
    values = posterior.discoveries(m, wanted, digits=_DIGITS)
    ax = axes(ax)
    _line(ax, wanted, values, label or f"m = {m:,}", marker="o", markersize=4, linewidth=1)
    _log_scale(ax, values)
    return _finish(ax, _FREQUENCY, "discovery probability", whole_x=True)


def published_against_corrected(
    posterior: Posterior, m: Any, ks: Iterable[Any] | None = None, *, label: str | None = None, ax: "Axes | None" = None
) -> "Axes":
    """The 2012 values beside the corrected ones, against k."""
    m = count(m, "m")
    wanted = sorted(_chosen_ks(posterior, m, range(min(m + 2, _DEFAULT_K) + 1) if ks is None else ks, 0))
    rows = posterior.flp_comparison(m, wanted, digits=_DIGITS)
    ax, label = axes(ax), label or f"m = {m:,}"
    corrected = [row.corrected for row in rows]
    _line(ax, wanted, corrected, f"corrected, {label}", marker="o", markerfacecolor="none", markersize=8)
    _line(ax, wanted, [row.published for row in rows], f"published in 2012, {label}", marker="x")
    ax.set_ylim(bottom=0)
    return _finish(ax, _FREQUENCY, "discovery probability", whole_x=True)


def accumulation_curve(posterior: Posterior, m: Any, *, label: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """Expected species against the number of individuals: rarefied up to n, and predicted up to n + m."""
    sample = _sample(posterior)
    inside, beyond = (
        _grid(sample.n, 1 + sample.n // 30),
        sorted({sample.n, *(sample.n + x for x in _grid(m, sample.n))}),
    )
    rarefied, predicted = (posterior.accumulation_curve(sizes, digits=_DIGITS) for sizes in (inside, beyond))
    ax = axes(ax)
    color, marker = (kinds[len(ax.collections) % len(kinds)] for kinds in (COLORS, _MARKERS))
    first = not ax.collections
    _line(ax, inside, rarefied, "rarefaction" if first else None, color=color, linestyle="-")
    _line(ax, beyond, predicted, "prediction" if first else None, color=color, linestyle="--")
    name = plain(label or "the sample")
    ax.scatter([float(sample.n)], [float(sample.j)], color=color, marker=marker, zorder=3, label=name)
    return _finish(ax, "individuals", "expected number of species")


def coverage_curve(posterior: Posterior, m: Any, *, label: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """Expected sample coverage against m."""
    ms = _grid(m, _sample(posterior).n)
    values = at_sizes(lambda m: posterior.coverage(m, digits=_DIGITS), ms, "points")
    ax = axes(ax)
    _line(ax, ms, values, label)
    return _finish(ax, _DRAWS, "expected sample coverage")


def fitted_frequencies(
    posterior: Posterior,
    ks: Iterable[Any] | None = None,
    *,
    observed: bool = True,
    label: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The observed number of species of each frequency, and the number that the prior expects among n."""
    sample = _sample(posterior)
    wanted = sorted(_chosen_ks(posterior, 0, ks, 1))
    # A sample of n is one individual and n - 1 further draws.
    first = Posterior(posterior.prior, Sample.from_abundances([1]))
    expected = first.expected_frequencies(sample.n - 1, wanted, digits=_DIGITS)
    ax, suffix = axes(ax), f", {label}" if label else ""
    line = _line(ax, wanted, expected, "expected under the prior" + suffix)
    if observed:
        table = sample.frequencies  # built anew on each access
        seen = [k for k in wanted if k in table]
        counts = _floats(table[k] for k in seen)
        style: dict[str, Any] = {"facecolors": "white", "edgecolors": line.get_color(), "zorder": 3}
        ax.scatter(seen, counts, marker=_MARKERS[len(ax.collections) % len(_MARKERS)], label="observed", **style)
    _log_scale(ax, expected)
    return _finish(ax, _FREQUENCY, "number of species", whole_x=True)


def law(distribution: Law, *, label: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """A law, over the values whose probability is at least a millionth of the largest."""
    if not isinstance(distribution, Law) or any_symbols(*distribution):
        raise InputError(f"{describe(distribution)} must be a law without symbols, such as prior.species_law(50)")
    masses = _floats(distribution)
    least = max(masses) * 1e-6
    visible = [x for x, mass in enumerate(masses) if mass >= least]
    first, last = visible[0], visible[-1] + 1
    ax = axes(ax)
    drawn = len(ax.patches) // 2
    color, edges = COLORS[drawn % len(COLORS)], [x - 0.5 for x in range(first, last + 1)]
    ax.stairs(masses[first:last], edges, fill=True, color=color, alpha=0.2)
    style = _STYLES[drawn % len(_STYLES)]
    ax.stairs(masses[first:last], edges, color=color, linestyle=style, linewidth=1.5, label=label and plain(label))
    name = "number of species" if distribution.start else "number of new species"
    return _finish(ax, name, "probability", whole_x=True)


def triangle(n: Any, alpha: Any, r: Any = 0, *, ax: "Axes | None" = None) -> "Axes":
    """log10 |S(n, k, alpha, r)| as a map. Zeros are blank."""
    n, alpha, r = count(n, "n"), rational(alpha, "alpha"), rational(r, "r")
    if n > MAX_TRIANGLE:
        raise LimitError(f"n = {n} is past the limit of {MAX_TRIANGLE} rows in a figure")

    def size(value: Enclosure) -> float:
        return math.log10(abs(value.middle)) + value.exponent * math.log10(2) if value else math.nan

    cells = [[*map(size, row), *[math.nan] * (n + 1 - len(row))] for row in stirling_triangle(n, alpha, r, digits=3)]
    ax = axes(ax)
    image = ax.imshow(cells, cmap="cividis", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label=r"$\log_{10} |S(n, k)|$")
    ax.set_title(rf"$\alpha$ = {describe(alpha)}, $r$ = {describe(r)}")
    ax.locator_params(integer=True)
    return _finish(ax, "k", "n")
