from itertools import pairwise

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import exactbnp as eb
from exactbnp.plots.canvas import plain


def test_any_part_of_a_figure_saves_the_whole(tmp_path):
    figure = Figure(figsize=(2, 1))
    inner = figure.subfigures(1, 2)[0].subfigures(2, 1)[1]
    grid = inner.subplots(1, 2)
    for number, part in enumerate([figure, inner, grid[0], grid]):
        eb.plots.save(part, tmp_path / f"{number}.png")
    assert len({file.read_bytes() for file in tmp_path.iterdir()}) == 1
    with pytest.raises(eb.InputError, match="cannot save a str"):
        eb.plots.save("figure", tmp_path / "text.png")


def test_any_label_becomes_text():
    assert [plain(label) for label in (2019, 0, 1.5, "$5", None)] == ["2019", "0", "1.5", r"\$5", None]


def test_each_of_many_sites_has_a_row_of_its_own(cli, tmp_path):
    counts = np.random.default_rng(1).poisson(np.geomspace(0.2, 50, 80), (34, 80))
    counts[3][counts[3] < 2] = 0
    sites = {
        2000 + row: eb.compare_population_sizes(eb.Sample.from_abundances(counts[row]), ["chao1", "ace"])
        for row in range(34)
    }
    ax = eb.plots.size_intervals(sites)
    ax.figure.canvas.draw()
    boxes = [part.get_window_extent() for part in [ax.get_legend(), *ax.get_yticklabels()]]
    assert [label.get_text() for label in ax.get_yticklabels()] == list(map(str, sites))
    assert not any(above.overlaps(below) for above, below in pairwise(boxes))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not boxes[0].overlaps(ax.bbox)
    assert tuple(ax.lines[0].get_xdata()) == sites[2000]["chao1"].interval
    pyplot.close(ax.figure)

    path = tmp_path / "birds.csv"
    path.write_text("species,north,south\nwren,1,1\nrook,1,0\njay,2,1\nowl,5,1\n")
    assert cli("population", path, "--method", "ace", "--plot", tmp_path / "n.svg").status == 0
    assert all(words in (tmp_path / "n.svg").read_text() for words in ("north", "south", "no answer"))
