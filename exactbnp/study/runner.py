"""Run a simulation study, or carry on with one that was stopped."""

import hashlib
import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import islice, product
from pathlib import Path
from typing import Any

from exactbnp.arithmetic.convert import count, describe, one_or_more
from exactbnp.errors import InputError, LimitError
from exactbnp.plots.canvas import save
from exactbnp.population.options import checked_seed, count_between
from exactbnp.progress import graceful_interrupt, track
from exactbnp.study.fits import NAMED_METHODS, PAPER_METHODS, Task, parse_method
from exactbnp.study.settings import PAPER_SETTINGS, parse_setting
from exactbnp.study.store import Store, opened
from exactbnp.study.summary import SUMMARY_FILE, Cell, Study
from exactbnp.study.workers import locally, on_cluster

FITS_FILE, FIGURE_FILE = "fits.sqlite", "figure.png"
_MAX_SPECIES, _MAX_FITS, _MAX_WORKERS = 10**7, 10**6, 1024
# The figure has a column for each N, and three bars for each cell: a setting, an N and a method.
_MAX_SIZES, _MAX_CELLS = 12, 5000
# Names of built-ins, or a mapping of the user's own names to text or functions.
Choices = Iterable[Any] | Mapping[str, Any]


def _fingerprint(function: Callable[..., Any]) -> str:
    """Its name and, where Python can find it, a digest of its source: an edited function must not resume."""
    name = f"function {getattr(function, '__name__', type(function).__name__)}"
    try:
        return f"{name} {hashlib.sha256(inspect.getsource(function).encode()).hexdigest()[:8]}"
    except (OSError, TypeError):
        return name


def _listed(items: Any, what: str, most: int) -> list[Any]:
    listed = list(islice(one_or_more(items), most + 1))
    if len(listed) > most:
        raise LimitError(f"the study has more than {most:,} {what}s, which is the limit")
    return listed


def _resolved(
    choices: Choices, named: Mapping[str, str], parse: Callable[[str], Any], what: str
) -> tuple[dict[str, str], dict[str, Any]]:
    """For each name, its definition as text, and the function that it stands for."""
    if not isinstance(choices, Mapping):
        names = [str(name) for name in _listed(choices, what, _MAX_CELLS)]
        for name in names:
            if name not in named:
                raise InputError(
                    f"{what} {describe(name)} must be one of {', '.join(named)}, or come with a definition"
                )
        choices = {name: named[name] for name in names}
    if not choices:
        raise InputError(f"the study needs at least one {what}")
    definitions, functions = {}, {}
    for key, choice in choices.items():
        name = str(key)
        if callable(choice):
            definitions[name], functions[name] = _fingerprint(choice), choice
        else:
            text = " ".join(str(choice).split())
            definitions[name] = named.get(text, text)
            functions[name] = parse(definitions[name])
    return definitions, functions


def _work(tasks: Sequence[Task], total: int, store: Store, workers: int | None, cluster: Any, progress: bool) -> None:
    def log(done: int) -> None:
        if progress:
            print(f"{done} of {total} data sets are done.", file=sys.stderr, flush=True)

    finished = total - len(tasks)
    log(finished)
    if not tasks:
        return
    with (
        graceful_interrupt(),
        closing(locally(tasks, workers) if cluster is None else on_cluster(tasks, cluster)) as results,
    ):
        for done, fits in enumerate(track(results, "Data sets", len(tasks)), finished + 1):
            store.add(fits)
            # A terminal has a live count; a log gets a line every 5%.
            if done * 20 // total > (done - 1) * 20 // total and not sys.stderr.isatty():
                log(done)


def _prepared(folder: str | os.PathLike[str]) -> Path:
    path = Path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error
    if not (path / FITS_FILE).exists():
        for name in (SUMMARY_FILE, FIGURE_FILE):
            if (path / name).exists():
                raise InputError(
                    f"{path / name} exists but {FITS_FILE} does not, so it would be lost; choose another folder"
                )
    return path


def run_study(
    folder: str | os.PathLike[str] | None = None,
    *,
    settings: Choices = PAPER_SETTINGS,
    methods: Choices = PAPER_METHODS,
    sizes: Iterable[int] = (1000, 10000),
    replicates: int = 100,
    seed: int = 1,
    workers: int | None = None,
    cluster: Any = None,
    progress: bool = False,
) -> Study:
    """Fit each method to `replicates` data sets from each setting and size N. The defaults are the paper's.

    Fits are saved in `folder` as they finish, and those already there are kept; the summary and the figure
    follow. The results depend on `seed`, but not on `workers` (by default all cores) or on a Dask `cluster`.
    """
    setting_texts, simulators = _resolved(settings, PAPER_SETTINGS, parse_setting, "setting")
    method_texts, estimators = _resolved(methods, NAMED_METHODS, parse_method, "method")
    populations = [count_between(size, "N", 2, _MAX_SPECIES) for size in _listed(sizes, "size", _MAX_SIZES)]
    populations = list(dict.fromkeys(populations))
    replicates, seed = count(replicates, "replicates", 2), checked_seed(seed)
    if not populations:
        raise InputError("the study needs at least one size N")
    if workers is not None and cluster is not None:
        raise InputError("workers counts local processes, so it cannot go with a Dask cluster")
    workers = None if workers is None else count_between(workers, "workers", 1, _MAX_WORKERS)
    total = len(simulators) * len(populations) * replicates
    if total * len(estimators) > _MAX_FITS:
        raise LimitError(f"the study has {total * len(estimators):,} fits, and the limit is {_MAX_FITS:,}")
    if (cells := len(simulators) * len(populations) * len(estimators)) > _MAX_CELLS:
        raise LimitError(f"settings x sizes x methods is {cells:,}, and the limit is {_MAX_CELLS:,}")
    path = None if folder is None else _prepared(folder)

    with opened(path and path / FITS_FILE) as store:
        store.declare(
            {"seed": str(seed)}
            | {f"setting {name}": text for name, text in setting_texts.items()}
            | {f"method {name}": text for name, text in method_texts.items()}
        )
        done = {fit[:4] for fit in store.fits()}
        tasks = []
        for replicate, species, setting in product(range(replicates), populations, simulators):
            missing = {name: run for name, run in estimators.items() if (setting, species, replicate, name) not in done}
            if missing:
                tasks.append(Task(seed, setting, species, replicate, simulators[setting], missing))
        _work(tasks, total, store, workers, cluster, progress)
        groups = defaultdict(list)
        for fit in store.fits():
            if fit.replicate < replicates:
                groups[fit.setting, fit.species, fit.method].append(fit)

    wanted = [
        groups[setting, species, method] for species, setting, method in product(populations, simulators, estimators)
    ]
    fits = tuple(fit for group in wanted for fit in group)
    study = Study(seed, replicates, setting_texts, method_texts, tuple(map(Cell.of, wanted)), fits)
    if path is not None:
        study.save(path / SUMMARY_FILE)
        save(study.figure(), path / FIGURE_FILE)
    return study
