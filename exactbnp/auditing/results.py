"""What an audit or a search for repairs returns."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

from gmpy2 import mpq

from exactbnp.arithmetic.convert import full_text
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.output.report import Report, ShownAsReport, abridge
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.sample import Sample

if TYPE_CHECKING:
    from sympy import Expr

    from exactbnp.auditing.models import Model

Certificate = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Repair:
    """A proved claim lhs = rhs, one slip away from the false one.

    Attributes
    ----------
    kind : {"limit", "sign", "index", "term", "range"}
        The kind of slip.
    description : str
        The change, in words.
    lhs, rhs : str
        The repaired claim. In an audit, `lhs` is the formula, and `rhs` what it was proved to be, such as E(D(k)).
    hypotheses, conditions : tuple of str
        What it assumes; and that again, with the denominators that must not be zero.
    certificates : tuple of dict
        For `check`. There is one, or in an audit under listed priors one for each.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.repair("Sum(l, (l, 1, m))", "binomial(m, 2)").repairs[0]
    repair, proved: on the left, the sum over l should run from 1 to m - 1, not from 1 to m
    """

    kind: str
    description: str
    lhs: str
    rhs: str
    hypotheses: tuple[str, ...]
    certificates: tuple[Certificate, ...]
    conditions: tuple[str, ...]

    @property
    def certificate(self) -> Certificate:
        """The first of `certificates`."""
        return self.certificates[0]

    def __repr__(self) -> str:
        return abridge(f"repair, proved: {self.description}")


class _Outcome(ShownAsReport):
    repairs: tuple[Repair, ...]
    discrepancy: "Expr | None"
    discrepancy_certificates: tuple[Certificate, ...]
    notes: tuple[str, ...]

    @abstractmethod
    def _lines(self) -> Iterator[str]: ...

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

    def _shown(self) -> Report:
        return Report([], list(map(abridge, self._lines())))

    def as_dict(self) -> dict[str, Any]:
        """Everything, in a form that `json.dumps` takes.

        Returns
        -------
        dict
            The status, conditions, certificates, repairs, discrepancy and notes, and the failing case if there is one.
            Exact values and formulas are text.

        Examples
        --------
        >>> import exactbnp as eb
        >>> found = eb.repair("Sum(l, (l, 1, m))", "binomial(m, 2)").as_dict()
        >>> found["status"], found["counterexample"], found["discrepancy"]
        ('refuted', {'m': '1'}, '-m')
        """
        repairs = [asdict(repair) for repair in self.repairs]
        discrepancy = {"discrepancy": self._discrepancy_text, "discrepancy_certificates": self.discrepancy_certificates}
        return self._findings() | {"repairs": repairs, **discrepancy, "notes": self.notes}

    def report(self) -> Report:
        """The result as a table, which can be written in any format.

        Returns
        -------
        Report
            One row, without the certificates. Its JSON has all of `as_dict` too.

        Examples
        --------
        >>> import exactbnp as eb
        >>> (row,) = eb.repair("Sum(l, (l, 1, m))", "binomial(m, 2)").report().rows
        >>> row["status"], row["counterexample"]
        ('refuted', 'm = 1')
        """
        row = self.as_dict() | {"repairs": tuple(repair.description for repair in self.repairs)}
        del row["certificates"], row["discrepancy_certificates"]
        for name, value in row.items():
            if isinstance(value, dict):
                row[name] = ", ".join(f"{key} = {text}" for key, text in value.items())
            elif isinstance(value, tuple):
                row[name] = "; ".join(value)
        return Report([row], facts=self.as_dict())


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    return {name: full_text(value) for name, value in values.items()}


@dataclass(frozen=True, repr=False)
class Diagnosis(_Outcome):
    """What `repair` returns. It is true only if the claim as given is proved.

    Attributes
    ----------
    verdict : Verdict
        That of `prove`, whose `status` this has too.
    repairs : tuple of Repair
        If the claim is false.
    discrepancy : sympy expression or None
        rhs - lhs, where its denominators are not zero.
    discrepancy_certificates : tuple of dict
        Its proof, for `check`.
    notes : tuple of str
        Why the search ended.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.repair("Sum(l, (l, 1, m))", "binomial(m, 2)").discrepancy
    -m
    """

    verdict: Verdict
    repairs: tuple[Repair, ...] = ()
    discrepancy: "Expr | None" = None
    notes: tuple[str, ...] = ()
    discrepancy_certificates: tuple[Certificate, ...] = ()

    @property
    def status(self) -> str:
        """That of the claim as given: "proved", "refuted" or "undecided"."""
        return self.verdict.status

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def _lines(self) -> Iterator[str]:
        yield from repr(self.verdict).splitlines()
        yield from self._closing_lines("right minus left")

    @property
    def certificates(self) -> tuple[Certificate, ...]:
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
    """A case in which a formula is wrong.

    Attributes
    ----------
    prior : Prior
        For a Stirling quantity, an object with `alpha` and `r`.
    sample : Sample or None
        None for a quantity that needs no data.
    point : dict
        The sample's n and j, and the quantity's indices.
    value, true_value : mpq or Enclosure
        The formula's, and the quantity's. A function's `value` may be a float.
    enumerated : bool
        Whether the true value comes from enumeration. Otherwise it is the library's, exact or certified.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.audit("n", "expected-species").failure
    PitmanYor(alpha=1/2, theta=1), n = 2: the formula gives 2, and the true value is 7/4
    """

    prior: "Model"
    sample: Sample | None
    point: dict[str, int]
    value: mpq | Enclosure | float
    true_value: mpq | Enclosure
    enumerated: bool = True

    @property
    def _coordinates(self) -> dict[str, str]:
        parameters = self.prior._asdict() if isinstance(self.prior, tuple) else {"prior": self.prior}
        counts = {f"c({i})": c for i, c in self.sample.counts} if self.sample else {}
        return _texts(parameters | counts | self.point)

    @property
    def place(self) -> str:
        """The prior, the sample and the point, as text."""
        return ", ".join(text if name == "prior" else f"{name} = {text}" for name, text in self._coordinates.items())

    @property
    def _values(self) -> str:
        source = "" if self.enumerated else ", by the library's formula,"
        return f"the formula gives {self.value}, and the true value{source} is {self.true_value}"

    def __repr__(self) -> str:
        return abridge(f"{self.place}: {self._values}")


@dataclass(frozen=True, repr=False)
class Audit(_Outcome):
    """What `audit` returns. It is true if the formula agreed, and `status` says how strongly.

    Attributes
    ----------
    status : str
        "proved": right at every point, by `certificates`. "checked": exactly right in all `cases`.
        "approximate": right up to rounding in all of them. "refuted": see `failure`. "undecided": see `notes`.
    subject : str
        The quantity, the priors and the hypotheses, in words.
    cases : int
        How many cases agreed.
    failure : Failure or None
        The smallest of the cases tried in which the formula is wrong.
    conditions : tuple of str
        Every restriction that was assumed, and for a proof the denominators that must not be zero.
    repairs : tuple of Repair
        Proved formulas that are one slip away.
    discrepancy : sympy expression or None
        The truth minus the formula.
    certificates, discrepancy_certificates : tuple of dict
        The proofs of the formula and of the discrepancy, for `check`: one, or one for each listed prior.

    Examples
    --------
    >>> import exactbnp as eb
    >>> result = eb.audit("V(n, j)", "V")
    >>> result.status, result.conditions
    ('proved', ('1 <= j <= n',))
    """

    status: Literal["proved", "checked", "approximate", "refuted", "undecided"]
    subject: str
    cases: int
    failure: Failure | None = None
    certificates: tuple[Certificate, ...] = ()
    conditions: tuple[str, ...] = ()
    repairs: tuple[Repair, ...] = ()
    discrepancy: "Expr | None" = None
    notes: tuple[str, ...] = ()
    discrepancy_certificates: tuple[Certificate, ...] = ()

    def __bool__(self) -> bool:
        return self.status in ("proved", "checked", "approximate")

    def _lines(self) -> Iterator[str]:
        headline = {
            "proved": f"proved, and checked on {self.cases:,} cases",
            "checked": f"checked on {self.cases:,} cases, not proved",
            "approximate": f"agrees up to rounding on {self.cases:,} cases, not exactly",
        }
        yield f"{headline.get(self.status, self.status)}: {self.subject}"
        yield from (
            f"  where {condition}" for condition in self.conditions if f" {condition}," not in f"{self.subject},"
        )
        if self.failure is not None:
            yield f"  smallest failing case: {self.failure.place}"
            yield f"  {self.failure._values}"
        yield from self._closing_lines("truth minus formula")

    def _findings(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("status", "subject", "cases", "conditions", "certificates")}
        if (failure := self.failure) is None:
            return found
        values = _texts({"value": failure.value, "true_value": failure.true_value})
        return found | {"failure": failure._coordinates, **values, "enumerated": failure.enumerated}
