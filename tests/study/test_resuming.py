import json
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial, wraps
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import exactbnp as eb
from exactbnp.study.fingerprint import OPAQUE, fingerprint

QUICK = {"settings": [1, 13], "methods": ["chao1", "ace"], "sizes": [100], "replicates": 5, "workers": 1}
VERSION_1, VERSION_1_MORE, VERSION_2 = (Path(__file__).parent / f"version-{name}" for name in ("1", "1-more", "2"))


def even(rng, species):
    return rng.poisson(np.full(species, 9))


# What 0.1.0 ran for VERSION_1_MORE.
MORE = {"settings": {"even": even}, "methods": ["dp-mixture", "chao1"], "sizes": [1500], "replicates": 3, "workers": 1}


def poisson(rng, species, rate):
    return rng.poisson(rate, species)


@dataclass
class Even:
    rate: float

    def __call__(self, rng, species):
        return rng.poisson(self.rate, species)


def with_default(rate):
    return lambda rng, species, rate=rate: rng.poisson(rate, species)


def decorated(rate):
    @wraps(poisson)
    def wrapper(rng, species):
        return poisson(rng, species, rate)

    return wrapper


def from_text(text):
    """As typed at Python's prompt, which keeps no source."""
    exec(text, names := {"__name__": "__main__", "cache": cache})
    return names["f"]


# Each makes a setting from a rate, in a way that its own source does not show.
MAKERS = {
    "partial": lambda rate: partial(poisson, rate=rate),
    "named partial": lambda rate: wraps(poisson)(partial(poisson, rate=rate)),
    "own generator": lambda rate: partial(poisson, rate=np.random.RandomState(rate)),
    "closure": lambda rate: lambda rng, species: rng.poisson(rate, species),
    "default": with_default,
    "object": Even,
    "bound method": lambda rate: Even(rate).__call__,
    "decorated": decorated,
    "array": lambda rate: partial(poisson, rate=np.append(np.ones(5000), rate)),
    "scipy law": lambda rate: partial(lambda rng, species, law: law.rvs(species, rng), law=stats.poisson(rate)),
    "no source": lambda rate: from_text(f"def f(rng, n): return rng.poisson({rate}, n)"),
    "global": lambda rate: from_text(f"RATE = {rate}\ndef f(rng, n): return [rng.poisson(RATE) for _ in range(n)]"),
    "helper": lambda rate: from_text(f"@cache\ndef g(): return {rate}\ndef f(rng, n): return rng.poisson(g(), n)"),
    "class": lambda rate: from_text(
        f"class C: RATE = {rate}\ndef f(rng, n): return rng.poisson(C.RATE, n) if n else f"
    ),
    "one line": lambda rate: {2: lambda rng, n: rng.poisson(2, n), 3: lambda rng, n: rng.poisson(3, n)}[rate],
}


@pytest.mark.parametrize("maker", MAKERS)
def test_a_function_is_known_by_its_values(maker):
    first, same, other = (fingerprint(MAKERS[maker](rate)) for rate in (2, 2, 3))
    assert first == same != other
    assert OPAQUE not in first


def test_a_fingerprint_is_the_same_in_another_process():
    code = (
        "from functools import partial; from exactbnp.study.fingerprint import fingerprint; import scipy.stats;"
        "print(fingerprint(partial(lambda a, b: a in {'x', 'y', 'z'}, set('abcdef'), scipy.stats.gamma(2))))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]) == subprocess.check_output(
        [sys.executable, "-c", code]
    )


def test_a_partial_resumes_only_with_the_same_values(tmp_path):
    def run(rate):
        return eb.run_study(tmp_path, **QUICK | {"settings": {"mine": partial(poisson, rate=rate)}})

    assert run(2).fits == run(2).fits
    with pytest.raises(eb.InputError, match="setting mine"):
        run(3)


def test_a_function_that_cannot_be_read_runs_but_does_not_resume(tmp_path):
    lock = threading.Lock()
    design = QUICK | {"settings": {"mine": lambda rng, species: rng.poisson(2 + lock.locked(), species)}}
    assert len(eb.run_study(tmp_path, **design).fits) == 10
    with pytest.raises(eb.InputError, match="cannot tell"):
        eb.run_study(tmp_path, **design)


def rows(folder, table):
    with closing(sqlite3.connect(folder / "fits.sqlite")) as database:
        return set(database.execute(f"SELECT * FROM {table}"))


def test_fits_of_an_earlier_method_open_as_they_are_and_are_redone_before_more_are_added(tmp_path):
    folder = shutil.copytree(VERSION_1_MORE, tmp_path / "study")
    stored, old = eb.load_study(folder), rows(folder, "fits")
    assert eb.run_study(folder, **MORE) == stored
    resumed, fresh = (eb.run_study(place, **MORE | {"replicates": 4}) for place in (folder, None))
    for kept, made in zip(resumed.fits, fresh.fits, strict=True):
        assert kept[4:8] == pytest.approx(made[4:8], rel=1e-12)
    assert {fit[3] for fit in rows(folder, "replaced_fits")} == {"dp-mixture", "chao1"}
    assert old <= rows(folder, "fits") | rows(folder, "replaced_fits")


def test_version_2_opens_whole_and_a_later_revision_is_not_mixed_in(tmp_path):
    folder = shutil.copytree(VERSION_2, tmp_path / "study")
    stored = eb.load_study(folder)
    assert stored == eb.run_study(folder, **QUICK | {"methods": stored.methods})
    with closing(sqlite3.connect(folder / "fits.sqlite")) as database, database:
        database.execute("UPDATE revisions SET revision = 99")
    with pytest.raises(eb.InputError, match="later release"):
        eb.run_study(folder, **QUICK | {"replicates": 6})


def test_a_method_whose_results_change_has_a_new_revision(tmp_path):
    """If this fails, add the change to study/revisions.py. The samplers are left out: their draws vary by processor."""
    folder = shutil.copytree(VERSION_2, tmp_path / "study")
    design = QUICK | {"methods": eb.load_study(folder).methods, "replicates": 6}
    for kept, made in zip(eb.run_study(folder, **design).fits, eb.run_study(**design).fits, strict=True):
        assert kept[4:8] == pytest.approx(made[4:8], rel=1e-5)


def test_an_edited_function_does_not_resume(tmp_path):
    eb.run_study(tmp_path, **QUICK | {"methods": {"mine": lambda sample, seed: (sample.j, 0, 1)}})
    with pytest.raises(eb.InputError, match="method mine"):
        eb.run_study(tmp_path, **QUICK | {"methods": {"mine": lambda sample, seed: (sample.j, 0, 2)}})


def test_stored_version_1_opens_whole_and_is_never_mixed(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "study")
    stored = eb.load_study(folder)
    assert stored == eb.run_study(folder, **QUICK | {"methods": stored.methods})
    with closing(sqlite3.connect(folder / "fits.sqlite")) as database, database:
        database.execute("UPDATE fits SET estimate = 12345")
    more = eb.run_study(folder, **QUICK | {"replicates": 6})
    assert [fit.estimate == 12345 for fit in more.fits] == ([True] * 5 + [False]) * 4
    for change, words in [({"seed": 2}, "seed = 1, not 2"), ({"settings": {"1": "point(2)"}}, "setting 1 = gamma")]:
        with pytest.raises(eb.InputError, match=words):
            eb.run_study(folder, **QUICK | change)


def test_newer_or_foreign_files_are_refused_and_left_alone(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "study")
    summary, fits = folder / "summary.json", folder / "fits.sqlite"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"version": 99}))
    with pytest.raises(eb.InputError, match="version 99"):
        eb.load_study(folder)
    with closing(sqlite3.connect(fits)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(eb.InputError, match="version 99"):
        eb.run_study(folder, **QUICK)
    fits.write_text("my notes\n" * 100)
    with pytest.raises(eb.InputError, match="not a database"):
        eb.run_study(folder, **QUICK)
    assert fits.read_text() == "my notes\n" * 100
    fits.unlink()
    with pytest.raises(eb.InputError, match="would be lost"):
        eb.run_study(folder, **QUICK)
    summary.write_text("[1]")
    with pytest.raises(eb.InputError, match="not the summary"):
        eb.load_study(summary)
