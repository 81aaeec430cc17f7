"""Run a simulation study, or carry on with one that was stopped."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import islice, product
from pathlib import Path
from typing import TypeVar, cast

from exactbnp.arithmetic.convert import count, one_or_more
from exactbnp.errors import InputError, LimitError
from exactbnp.names import known_name
from exactbnp.plots.canvas import save
from exactbnp.population.options import checked_seed, count_between
from exactbnp.progress import graceful_interrupt, track
from exactbnp.study.cell import Cell
from exactbnp.study.fingerprint import fingerprint
from exactbnp.study.fits import NAMED_METHODS, PAPER_METHODS, BuiltIn, Estimator, Task, parse_method
from exactbnp.study.settings import PAPER_SETTINGS, Simulator, parse_setting
from exactbnp.study.store import Store, opened
from exactbnp.study.summary import SUMMARY_FILE, Study
from exactbnp.study.workers import locally, on_cluster

FITS_FILE, FIGURE_FILE = "fits.sqlite", "figure.png"
_MAX_SPECIES, _MAX_FITS, _MAX_WORKERS = 10**7, 10**6, 1024
# The figure has a column for each N, and three bars for each cell: a setting, an N and a method.
_MAX_SIZES, _MAX_CELLS = 12, 5000
Function = TypeVar("Function", bound=Callable[..., object])
# Names of built-ins, or a mapping of the user's own names to text or functions.
Choices = Iterable[str | int] | Mapping[str, str | Function]


def _listed(items: object, what: str, most: int) -> list[object]:
    listed = list(islice(one_or_more(items), most + 1))
    if len(listed) > most:
        raise LimitError(f"the study has more than {most:,} {what}s, which is the limit")
    return listed


def _resolved(
    choices: Choices[Function], named: Mapping[str, str], parse: Callable[[str], Function], what: str
) -> tuple[dict[str, str], dict[str, Function]]:
    """For each name, its definition as text, and the function that it stands for."""
    if not isinstance(choices, Mapping):
        names = [known_name(str(name), named, what) for name in _listed(choices, what, _MAX_CELLS)]
        choices = {name: named[name] for name in names}
    if not choices:
        raise InputError(f"the study needs at least one {what}")
    definitions, functions = {}, {}
    for key, choice in choices.items():
        name = str(key)
        if callable(choice):
            definitions[name], functions[name] = fingerprint(choice), cast(Function, choice)
        else:
            text = " ".join(str(choice).split())
            definitions[name] = named.get(text, text)
            functions[name] = parse(definitions[name])
    return definitions, functions


def _work(
    tasks: Sequence[Task], total: int, store: Store, workers: int | None, cluster: object, progress: bool
) -> None:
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
    settings: Choices[Simulator] = PAPER_SETTINGS,
    methods: Choices[Estimator] = PAPER_METHODS,
    sizes: Iterable[int] = (1000, 10000),
    replicates: int = 100,
    seed: int = 1,
    workers: int | None = None,
    cluster: object = None,
    progress: bool = False,
) -> Study:
    """Fit methods to simulated data whose N is known, and score their error and coverage.

    The defaults are the study of Tardella and Alunni Fegatelli, which takes minutes.

    Parameters
    ----------
    folder : path, optional
        Fits are saved there as they finish, and a study that was stopped carries on from them.
    settings : list or dict
        Numbers of the paper's settings; or names, each with text such as "gamma(2, 1)" or a function (rng, N).
    methods : list or dict
        Names of methods; or names, each with text such as "ace cutoff=5" or a function (sample, seed).
    sizes : list of int
        The true numbers of species N.
    replicates, seed : int
        The number of data sets for each setting and N, and the seed from which all results follow.
    workers, cluster : optional
        The number of local processes, by default one a core; or a Dask client, cluster or address.
    progress : bool
        Report on standard error.

    Returns
    -------
    Study
        Monte Carlo results, with their errors: `ranking()`, `table()`, `figure()`, `cells` and `fits`.

    Raises
    ------
    InputError
        If the design is wrong or too large, or the folder holds another meaning of the seed or of a name.

    Examples
    --------
    >>> import exactbnp as eb
    >>> study = eb.run_study(settings=[1], methods=["chao1", "ace"], sizes=[200], replicates=5, workers=1)
    >>> [(cell.method, cell.fits) for cell in study.cells]
    [('chao1', 5), ('ace', 5)]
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
        data_sets = [key[::-1] for key in product(range(replicates), populations, simulators)]
        done = {fit[:4] for fit in store.fits()}
        for name, estimator in estimators.items():
            extended = any((*key, name) not in done for key in data_sets)
            if extended and isinstance(estimator, BuiltIn) and (stale := store.revise(name, estimator.method)):
                done.difference_update(fit[:4] for fit in stale)
                if progress:
                    print(f"This release changed {name}, so {len(stale)} of its fits are set aside.", file=sys.stderr)
        tasks = []
        for setting, species, replicate in data_sets:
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
