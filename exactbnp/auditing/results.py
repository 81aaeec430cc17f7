"""What an audit or a search for repairs returns."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from exactbnp.output.report import abridge
from exactbnp.priors.base import Prior
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.sample import Sample


class _Printed(ABC):
    @abstractmethod
    def _lines(self) -> Iterator[str]: ...

    def __repr__(self) -> str:
        return "\n".join(map(abridge, self._lines()))

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'


@dataclass(frozen=True, repr=False)
class Repair(_Printed):
    """A proved claim lhs = rhs, one slip away from the false one. In an audit, `rhs` is the library's formula.

    `kind` is "limit", "sign", "index", "term" or "range". A formula with c(i) has a certificate for each of its parts.
    """

    kind: str
    description: str
    lhs: str
    rhs: str
    hypotheses: tuple[str, ...]
    certificates: tuple[dict[str, Any], ...]
    conditions: tuple[str, ...]

    @property
    def certificate(self) -> dict[str, Any]:
        """The first of `certificates`."""
        return self.certificates[0]

    def _lines(self) -> Iterator[str]:
        yield f"repair, proved: {self.description}"


class _Outcome(_Printed):
    repairs: tuple[Repair, ...]
    discrepancy: Any
    notes: tuple[str, ...]

    @abstractmethod
    def _findings(self) -> dict[str, Any]:
        """The first part of `as_dict`."""

    @property
    def _discrepancy_text(self) -> str | None:
        if self.discrepancy is None:
            return None
        from exactbnp.proof.derivation.steps import as_text

        return as_text(self.discrepancy)

    def _closing_lines(self, meaning: str) -> Iterator[str]:
        yield from (f"  {repair!r}" for repair in self.repairs)
        if self.discrepancy is not None:
            yield f"  discrepancy, {meaning}: {self._discrepancy_text}"
        yield from (f"  {note}" for note in self.notes)

    def as_dict(self) -> dict[str, Any]:
        """Everything, in a form that `json.dumps` takes."""
        repairs = [asdict(repair) for repair in self.repairs]
        return self._findings() | {"repairs": repairs, "discrepancy": self._discrepancy_text, "notes": self.notes}

    def summary(self) -> dict[str, Any]:
        """One row of a table."""
        row = self.as_dict() | {"repairs": tuple(repair.description for repair in self.repairs)}
        del row["certificates"]
        for name, value in row.items():
            if isinstance(value, dict):
                row[name] = ", ".join(f"{key} = {text}" for key, text in value.items())
            elif isinstance(value, tuple):
                row[name] = "; ".join(value)
        return row


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}


@dataclass(frozen=True, repr=False)
class Diagnosis(_Outcome):
    """The verdict on a claim and, if it is false, its repairs. `discrepancy` is rhs - lhs in sympy, or None."""

    verdict: Verdict
    repairs: tuple[Repair, ...] = ()
    discrepancy: Any = None
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> str:
        return self.verdict.status

    def __bool__(self) -> bool:
        """True only if the claim as given is proved."""
        return bool(self.verdict)

    def _lines(self) -> Iterator[str]:
        yield from repr(self.verdict).splitlines()
        yield from self._closing_lines("right minus left")

    @property
    def certificates(self) -> tuple[dict[str, Any], ...]:
        """Of the claim as given."""
        return () if self.verdict.certificate is None else (self.verdict.certificate,)

    def _findings(self) -> dict[str, Any]:
        verdict = self.verdict
        found = {"status": verdict.status, "conditions": verdict.conditions, "certificates": self.certificates}
        if verdict.counterexample is None:
            return found | {"reason": verdict.reason}
        values = _texts({"lhs_value": verdict.lhs_value, "rhs_value": verdict.rhs_value})
        return found | {"counterexample": _texts(verdict.counterexample), **values, "reason": verdict.reason}


@dataclass(frozen=True, repr=False)
class Failure:
    """A case at which the formula's `value` is not the `true_value`. `point` has n, j, m and any index."""

    prior: Prior
    sample: Sample
    point: dict[str, int]
    value: Any
    true_value: Any

    @property
    def place(self) -> str:
        point = ", ".join(f"{name} = {value}" for name, value in self.point.items())
        counts = ", ".join(f"c({i}) = {c}" for i, c in self.sample.counts)
        return f"{self.prior}, {counts}, {point}"

    def __repr__(self) -> str:
        return f"{self.place}: the formula gives {self.value}, and the true value is {self.true_value}"


@dataclass(frozen=True, repr=False)
class Audit(_Outcome):
    """proved: equal to the library's formula, by `certificates`, where `conditions` hold.
    checked: exactly right in all `cases`. approximate: right up to rounding in all of them.
    refuted: see `failure`, `repairs` and `discrepancy`, which is the truth minus the formula. undecided: see `notes`.
    """

    status: Literal["proved", "checked", "approximate", "refuted", "undecided"]
    subject: str
    cases: int
    failure: Failure | None = None
    certificates: tuple[dict[str, Any], ...] = ()
    conditions: tuple[str, ...] = ()
    repairs: tuple[Repair, ...] = ()
    discrepancy: Any = None
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        """Whether the formula agreed. `status` says how strongly."""
        return self.status in ("proved", "checked", "approximate")

    def _lines(self) -> Iterator[str]:
        headline = {
            "proved": f"proved, and checked on {self.cases:,} cases",
            "checked": f"checked on {self.cases:,} cases, not proved",
            "approximate": f"agrees up to rounding on {self.cases:,} cases, not exactly",
        }
        yield f"{headline.get(self.status, self.status)}: {self.subject}"
        yield from (f"  where {condition}" for condition in self.conditions)
        if self.failure is not None:
            yield f"  smallest failing case: {self.failure.place}"
            yield f"  the formula gives {self.failure.value}, and the true value is {self.failure.true_value}"
        yield from self._closing_lines("truth minus formula")

    def _findings(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("status", "subject", "cases", "conditions", "certificates")}
        if (failure := self.failure) is None:
            return found
        counts = {f"c({i})": c for i, c in failure.sample.counts}
        values = _texts({"value": failure.value, "true_value": failure.true_value})
        return found | {"failure": _texts({"prior": failure.prior, **counts, **failure.point}), **values}
