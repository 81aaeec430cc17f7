"""How often each of millions of labels comes."""

from collections import Counter
from collections.abc import Iterator

from exactbnp.reading.vocabulary import folded

MOST_IN_ONE_COUNTER = 2**16
_PARTS = 256
AT = "\0"  # parts a species from its site in a label


class Labels:
    """A Counter that, once it is large, files further labels away as text, in parts that are counted one by one.

    That takes a fifth of the memory, and each part fits the processor's cache. A species is in one part, at every
    site and in every spelling.
    """

    def __init__(self) -> None:
        self.counter: Counter[str] = Counter()
        self._filed: list[list[str]] = []

    def add(self, labels: list[str], species: list[str]) -> None:
        if len(self.counter) < MOST_IN_ONE_COUNTER:
            self.counter.update(labels)
        else:
            self._filed.append(_parted(labels, species))

    def parts(self) -> Iterator[Counter[str]]:
        if not self._filed:
            yield self.counter
            return
        early = _parted(list(self.counter), [label.partition(AT)[0] for label in self.counter])
        for known, *texts in zip(early, *self._filed, strict=True):
            part = Counter("\n".join(filter(None, texts)).split("\n") if any(texts) else ())
            part.update({label: self.counter[label] for label in known.split("\n") if known})
            yield part


def _parted(labels: list[str], species: list[str]) -> list[str]:
    """The labels of each part, a line each."""
    import numpy as np

    parts = (np.fromiter(map(hash, folded("\n".join(species)).split("\n")), "i8") % _PARTS).astype("u1")
    ordered = np.array(labels, object)[np.argsort(parts, kind="stable")].tolist()
    ends = np.cumsum(np.bincount(parts, minlength=_PARTS)).tolist()
    return ["\n".join(ordered[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
