"""What `verify` found, and how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from exactbnp.output.report import Report, ShownAsReport, abridge

if TYPE_CHECKING:
    from exactbnp.theorems.verdicts import Verdicts


class Status(StrEnum):
    CHECKED = "checked"
    PROVED = "proved"
    REFUTED = "refuted"
    MISPRINT = "misprint"
    NO_CASES = "no cases"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Finding:
    """A display has `cases`, the count of exact comparisons. A theorem has a `statement`, and `conditions` if proved.

    The counterexample is the smallest one. `reason` names a theorem's prior there, or says why it is undecided.
    """

    name: str
    what: str
    scope: str
    status: Status
    cases: int | None = None
    failures: int | None = None
    counterexample: dict[str, Any] | None = None
    statement: str | None = None
    conditions: tuple[str, ...] = ()
    reason: str = ""

    @property
    def outcome(self) -> str:
        if self.counterexample is None:
            return self.brief_outcome
        example = ", ".join(f"{name} = {abridge(value)}" for name, value in self.counterexample.items())
        label = {Status.MISPRINT: "misprint: wrong", Status.REFUTED: self.brief_outcome}.get(self.status, "FAILED")
        share = f" in {self.failures} of {self.cases} cases" if self.cases else ""
        return f"{label}{share}; smallest: {example}" + (f"; {self.reason}" if self.reason else "")

    @property
    def brief_outcome(self) -> str:
        words = {
            Status.CHECKED: f"checked on {self.cases} cases",
            Status.PROVED: "proved for all",
            Status.REFUTED: "refuted, as expected",
            Status.MISPRINT: "misprint",
            Status.NO_CASES: "no case in this range",
            Status.FAILED: f"FAILED: {self.reason}" if self.reason else "FAILED",
        }
        return words[self.status]


def _row(finding: Finding, in_full: bool) -> dict[str, object]:
    outcome = finding.outcome if in_full else finding.brief_outcome
    return {"claim": finding.what, "range": finding.scope, "outcome": outcome}


def _together(findings: Sequence[Finding]) -> Finding:
    """One line for displays of one status. The first has the widest range."""
    what = findings[0].what if len(findings) == 1 else f"{len(findings)} displays and steps of proofs"
    return Finding("", what, findings[0].scope, findings[0].status, sum(finding.cases or 0 for finding in findings))


@dataclass(frozen=True, repr=False)
class Verification(ShownAsReport):
    """`theorems` has the verdicts and certificates, unless proofs were turned off."""

    findings: tuple[Finding, ...]
    priors: tuple[str, ...]
    theorems: "Verdicts | None" = None

    @property
    def ok(self) -> bool:
        """Whether everything holds, apart from the formula of 2012 and the two known misprints."""
        return all(finding.status is not Status.FAILED for finding in self.findings)

    def __bool__(self) -> bool:
        return self.ok

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def report(self) -> Report:
        """One row for each finding."""
        return Report([_row(f, in_full=True) for f in self.findings], self._notes(f"Priors: {'; '.join(self.priors)}."))

    def summary(self) -> Report:
        """It fits a screen: the theorems, whatever is wrong, and one row for all that agrees."""
        theorems = [finding for finding in self.findings if finding.statement]
        displays = {status: [f for f in self.findings if f.status is status and not f.statement] for status in Status}
        merged = [_together(found) for status in (Status.CHECKED, Status.NO_CASES) if (found := displays[status])]
        shown = [*theorems, *merged, *displays[Status.MISPRINT], *displays[Status.FAILED]]
        # A user's own prior may have been replaced by a stand-in, which must be said.
        prior = [f"Prior: {self.priors[0]}."] if len(self.priors) == 1 else []
        detail = "Statements, conditions and counterexamples: --detail; in Python, .theorems[name] and .report()."
        return Report([_row(f, in_full=f.status is Status.FAILED) for f in shown], self._notes(*prior, detail))

    _shown = summary

    def _notes(self, *others: str) -> list[str]:
        proved = "Proved: from the prediction rule alone, by one certificate each, which the checker has replayed."
        return [
            *([proved] if self.theorems is not None else []),
            "Checked: equal, in exact fractions, to an enumeration of the predictive process.",
            *others,
            "Result: " + ("nothing failed." if self.ok else "FAILED."),
        ]
