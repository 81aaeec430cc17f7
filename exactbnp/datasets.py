"""Small published frequency tables, with their sources."""

from dataclasses import dataclass

from exactbnp.names import look_up
from exactbnp.sample import Sample


@dataclass(frozen=True)
class Dataset:
    """A bundled data set, as `info` gives it.

    Attributes
    ----------
    name, description, source : str
        What it is, and the publication that it comes from.
    sample : Sample
        The counts.
    true_population_size : int or None
        The number of species in the population, where that is known.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.datasets.info("cottontail").true_population_size
    135
    """

    name: str
    description: str
    source: str
    sample: Sample
    true_population_size: int | None = None


def _table(pairs: str) -> Sample:
    return Sample.from_frequencies(dict(pair.split(":") for pair in pairs.split()))


_DATASETS = {
    dataset.name: dataset
    for dataset in (
        Dataset(
            "naegleria_aerobic",
            "Expressed sequence tags of Naegleria gruberi, aerobic culture",
            "Susko and Roger 2004",
            _table("1:346 2:57 3:19 4:12 5:9 6:5 7:4 8:2 9:4 10:5 11:4 12:1 16:1 17:1 18:1 27:1 55:1"),
        ),
        Dataset(
            "naegleria_anaerobic",
            "Expressed sequence tags of Naegleria gruberi, anaerobic culture",
            "Susko and Roger 2004",
            _table("1:491 2:72 3:30 4:9 5:13 6:5 7:3 8:1 9:2 11:1 13:1 14:3"),
        ),
        Dataset(
            "tomato_flower",
            "Expressed sequence tags of tomato flower buds",
            "Mao 2004",
            _table("1:1434 2:253 3:71 4:33 5:11 6:6 7:2 8:3 9:1 10:2 11:2 12:1 13:1 14:1 16:2 23:1 27:1"),
        ),
        Dataset(
            "cottontail",
            "Captures of penned cottontail rabbits",
            "Edwards and Eberhardt 1967",
            _table("1:43 2:16 3:8 4:6 6:2 7:1"),
            true_population_size=135,
        ),
        Dataset(
            "traffic",
            "Accident claims of insured drivers",
            "Simar 1976",
            _table("1:1317 2:239 3:42 4:14 5:4 6:4 7:1"),
            true_population_size=9461,
        ),
    )
}


def names() -> list[str]:
    """The names of the bundled data sets.

    Returns
    -------
    list of str
        Each can be given to `load` and `info`, and to a command as DATA.

    Examples
    --------
    >>> import exactbnp as eb
    >>> "cottontail" in eb.datasets.names()
    True
    """
    return list(_DATASETS)


def info(name: str) -> Dataset:
    """A bundled data set with its description and source.

    Parameters
    ----------
    name : str
        One of `names()`.

    Returns
    -------
    Dataset
        Its sample, and what is known about it.

    Raises
    ------
    InputError
        If there is no such data set.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.datasets.info("traffic").source
    'Simar 1976'
    """
    return look_up(name, _DATASETS, "data set")


def load(name: str) -> Sample:
    """The sample of a bundled data set.

    Parameters
    ----------
    name : str
        One of `names()`.

    Returns
    -------
    Sample
        The published counts.

    Raises
    ------
    InputError
        If there is no such data set.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.datasets.load("naegleria_aerobic")
    Sample(n=959, j=473, distinct frequencies=17)
    """
    return info(name).sample
