from fractions import Fraction
from math import log10

import numpy as np
import pytest
from matplotlib.figure import Figure

import exactbnp as eb

SAMPLE = eb.Sample.from_frequencies({1: 4, 2: 1, 4: 1})
POSTERIOR = eb.Dirichlet(2).given(SAMPLE)


@pytest.fixture
def ax():
    axes = Figure().add_subplot()
    yield axes
    assert axes.get_xlabel()
    assert axes.get_ylabel()


def points(line):
    return dict(zip(*line.get_data(), strict=True))


def close(values):
    return pytest.approx(values, rel=1e-9)


def test_curves_over_m(ax):
    assert eb.plots.discovery_curve(POSTERIOR, [0, 8], ax=ax) is ax
    assert eb.plots.coverage_curve(POSTERIOR, [0, 8], ax=ax) is ax
    assert points(ax.lines[0]) == close({0: 2 / 12, 8: 2 / 20})
    assert points(ax.lines[1]) == close({0: 10 / 12, 8: 18 / 20})


def test_the_band_is_the_credible_interval(ax):
    tomato = eb.PitmanYor("0.612", 741).given(eb.datasets.load("tomato_flower"))
    eb.plots.discovery_curve(tomato, [0, 517], ax=ax)
    ends = {y for x, y in ax.collections[0].get_paths()[0].vertices if x == 517}
    # Lijoi, Mena and Pruenster 2007, Table 3.
    assert sorted(ends) == pytest.approx([0.5242, 0.5319], abs=3e-4)


def test_curves_over_k(ax):
    eb.plots.discovery_profile(POSTERIOR, 0, range(5), ax=ax)
    assert points(ax.lines[0]) == close({0: 2 / 12, 1: 4 / 12, 2: 2 / 12, 3: 0, 4: 4 / 12})


def test_published_against_corrected(ax):
    eb.plots.published_against_corrected(eb.PitmanYor(0.5, 1).given(eb.Sample.from_abundances([1])), 1, ax=ax)
    assert [points(line)[1] for line in ax.lines] == close([1 / 4, 1 / 8])


def test_accumulation(ax):
    eb.plots.accumulation_curve(POSTERIOR, 1, ax=ax)
    assert [points(ax.lines[0])[size] for size in (0, 1, 10)] == close([0, 1, 6])
    assert points(ax.lines[1]) == close({10: 6, 11: 6 + 2 / 12})


def test_fitted_frequencies(ax):
    # Under Dirichlet(1), as for the cycles of a random permutation, 1/k species are expected k times.
    eb.plots.fitted_frequencies(eb.Dirichlet(1).given(SAMPLE), ax=ax)
    assert points(ax.lines[0]) == close({k: 1 / k for k in range(1, 11)})
    assert ax.collections[0].get_offsets().tolist() == [[1, 4], [2, 1], [4, 1]]


def test_a_law(ax):
    eb.plots.law(eb.Dirichlet(1).species_law(3), ax=ax)
    assert list(ax.patches[0].get_data().values) == close([float(Fraction(x, 6)) for x in (2, 3, 1)])


def test_a_triangle(ax):
    assert eb.plots.triangle(5, 0, ax=ax).images[0].get_array()[5, 2] == close(log10(50))


def test_a_label_stays_text(ax, tmp_path):
    eb.plots.coverage_curve(POSTERIOR, 5, level=None, label=r"_site $\bad{$", ax=ax)
    eb.plots.save(ax, tmp_path / "figure.svg")
    assert len(ax.get_legend().get_texts()) == 1


def test_a_curve_to_a_huge_m_is_right_between_its_points(ax):
    eb.plots.discovery_curve(POSTERIOR, 10**5, level=None, ax=ax)
    assert np.interp(100, *ax.lines[0].get_data()) == pytest.approx(2 / 112, rel=0.05)


def band_at(ax, x):
    (band,) = (area for area in ax.collections if area.get_gid() == "band")
    return sorted({y for at, y in band.get_paths()[0].vertices if at == x})


def test_the_bands_of_a_forecast_are_its_intervals(ax):
    forecast = eb.forecast(eb.datasets.load("cottontail"))
    eb.plots.accumulation_curve(forecast, 500, ax=ax)
    assert band_at(ax, 642) == [76 + end for end in forecast.new_species(500).interval]
    (before, at), (start, after) = ax.lines[0].get_xydata()[-2:], ax.lines[1].get_xydata()[:2]
    assert at.tolist() == start.tolist() == [142, 76]
    assert np.divide(*(after - at)) == pytest.approx(np.divide(*(at - before)), rel=0.15)
    other = eb.plots.coverage_curve(forecast, 500, level=0.8, ax=Figure().add_subplot())
    assert band_at(other, 500) == close(list(forecast.coverage(500, 0.8).interval))


def test_the_legend_of_many_sites_is_beside_the_curves_and_inside_the_image(ax):
    for site in range(34):
        eb.plots.accumulation_curve(POSTERIOR, [site], level=None, label=f"a site with a long name, {site}", ax=ax)
    ax.figure.draw_without_rendering()
    legend = ax.get_legend().get_window_extent()
    assert all(ax.figure.bbox.contains(*corner) for corner in legend.corners())
    assert not legend.overlaps(ax.bbox)
    assert ax.bbox.width > 4.5 * ax.figure.dpi
    assert len({(tuple(dot.get_facecolor()[0]), dot.get_paths()[0].vertices.tobytes()) for dot in ax.collections}) == 34
