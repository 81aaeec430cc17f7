"""`prove_file`: the verdicts on all claims of a file, as one report."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsFloat

from exactbnp.errors import InputError
from exactbnp.output.proofs import facts_of, save_certificate
from exactbnp.output.report import Report, ShownAsReport, abridge
from exactbnp.progress import track
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, time_limit
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.prover import in_seconds
from exactbnp.theorems.claims_file import ClaimsFile, NamedClaim, read_claims

AS_EXPECTED, CONTRADICTED, UNDECIDED = "as expected", "contradicted", "undecided"
# Conditions that only say what E and c(i) mean.
_MEANINGS = ("m draws follow", "c(i) of the j species")


def outcome_of(claim: NamedClaim, verdict: Verdict) -> str:
    if verdict.status == "undecided":
        return UNDECIDED
    return AS_EXPECTED if bool(verdict) == claim.holds else CONTRADICTED


def in_full(claim: NamedClaim, verdict: Verdict) -> list[str]:
    """Lines with the statement and all its conditions, or its counterexample."""
    heading = ": ".join(filter(None, (claim.name, claim.title))) + ("" if claim.holds else " (expected to be false)")
    # A proof lists these among its conditions.
    given = [f"  given {text}" for text in (*claim.hypotheses, *claim.sequences) if not verdict]
    first, *others = str(verdict).split("\n")
    lines = [first, *([f"  under the prior {claim.prior}"] if claim.prior else []), *given, *others]
    return [heading, *(f"  {line}" for line in lines), *([f"  source: {claim.source}"] if claim.source else [])]


def side_conditions(verdict: Verdict) -> list[str]:
    """Those that the proof found, such as alpha != 0, beyond what the claim itself says."""
    stated = verdict.claim.assumptions if verdict.claim else []
    return [text for text in verdict.conditions if text not in stated and not text.startswith(_MEANINGS)]


def _remark(verdict: Verdict) -> str:
    """What a reader cannot see in the file: the side conditions of a proof, or why there is none."""
    if verdict:
        return "where " + "; ".join(found) if (found := side_conditions(verdict)) else ""
    return "; ".join(line.strip() for line in str(verdict).split("\n")[1:])


@dataclass(frozen=True, repr=False)
class Verdicts(ShownAsReport):
    """What `prove_file` found. Index it by a claim's name for its `Verdict`; it iterates over the names.

    It is true only if every claim is as expected.

    Examples
    --------
    >>> import exactbnp as eb, pathlib
    >>> toml = 'version = 1\\n[[claim]]\\nname = "odd"\\nstatement = "Sum(2*i - 1, (i, 1, n)) = n^2"'
    >>> _ = pathlib.Path("claims.toml").write_text(toml)
    >>> verdicts = eb.prove_file("claims.toml")
    >>> list(verdicts), verdicts["odd"].status, verdicts.outcome
    (['odd'], 'proved', 'as expected')
    """

    _file: ClaimsFile
    _verdicts: Mapping[str, Verdict]

    def __getitem__(self, name: str) -> Verdict:
        return self._verdicts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._verdicts)

    def __len__(self) -> int:
        return len(self._verdicts)

    def __bool__(self) -> bool:
        return self.ok

    def pairs(self) -> list[tuple[NamedClaim, Verdict]]:
        """:meta private:"""
        return [(claim, self[claim.name]) for claim in self._file.claims]

    @property
    def outcome(self) -> str:
        """The worst among the claims: "contradicted", "undecided" or "as expected"."""
        found = {outcome_of(*pair) for pair in self.pairs()}
        return next(outcome for outcome in (CONTRADICTED, UNDECIDED, AS_EXPECTED) if outcome in found)

    @property
    def ok(self) -> bool:
        """Whether each claim that should hold is proved, and each other is refuted."""
        return self.outcome == AS_EXPECTED

    def report(self, detail: bool = False) -> Report:
        """One row for each claim.

        Parameters
        ----------
        detail : bool
            Whether to add each statement with its prior, source and all its conditions.

        Returns
        -------
        Report
            It can be written as a table, JSON, CSV or LaTeX.

        Examples
        --------
        >>> import exactbnp as eb, pathlib, sys
        >>> toml = 'version = 1\\n[[claim]]\\nname = "powers"\\nstatement = "2^n = n + 1"\\nholds = false'
        >>> _ = pathlib.Path("claims.toml").write_text(toml)
        >>> eb.prove_file("claims.toml").report().write("csv", sys.stdout)
        name,status,outcome,remark
        powers,refuted,as expected,"at n = 2: left side 4, right side 3"
        """
        rows = []
        for claim, verdict in self.pairs():
            row = {"name": claim.name, "status": verdict.status, "outcome": outcome_of(claim, verdict)}
            more = {key: getattr(claim, key) for key in ("title", "section", "source", "holds", "statement", "prior")}
            more |= {"hypotheses": "; ".join(claim.hypotheses), "conditions": "; ".join(verdict.conditions)}
            rows.append(row | {"remark": _remark(verdict)} | (more if detail else {}))
        return Report(rows, self._notes(), self._facts())

    def as_json(self) -> Report:
        """Its rows have lists and tables where the others have text.

        :meta private:
        """
        rows = [
            {**row, "hypotheses": claim.hypotheses, **facts_of(verdict)}
            for row, (claim, verdict) in zip(self.report(detail=True).rows, self.pairs(), strict=True)
        ]
        return Report(rows, facts=self._facts())

    def in_full(self) -> str:
        """:meta private:"""
        blocks = [*(in_full(*pair) for pair in self.pairs()), self._notes()]
        return "\n\n".join("\n".join(map(abridge, block)) for block in blocks)

    def _facts(self) -> dict[str, Any]:
        return {"title": self._file.title, "source": self._file.source, "outcome": self.outcome, "ok": self.ok}

    def _notes(self) -> list[str]:
        outcomes = [outcome_of(*pair) for pair in self.pairs()]
        counts = (
            f"{outcomes.count(each)} {each}" for each in (AS_EXPECTED, CONTRADICTED, UNDECIDED) if each in outcomes
        )
        return [*filter(None, (self._file.title, self._file.source)), f"Claims: {', '.join(counts)}."]

    def save_certificates(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the certificate of each proved claim, for `check`. Each file is written whole or not at all.

        A file has its claim's name, with a hyphen for any run of spaces, slashes or other signs, and `.json`.

        Parameters
        ----------
        folder : path
            It is made if need be. Files of the same names are replaced, and no other is touched.

        Returns
        -------
        list of pathlib.Path
            The files that were written.

        Raises
        ------
        InputError
            If a file cannot be written, or is a link, which could lead out of the folder.

        Examples
        --------
        >>> import exactbnp as eb, pathlib
        >>> toml = 'version = 1\\n[[claim]]\\nname = "Lemma 2"\\nstatement = "Sum(1, (i, 1, n)) = n"'
        >>> _ = pathlib.Path("claims.toml").write_text(toml)
        >>> [path.name for path in eb.prove_file("claims.toml").save_certificates("proofs")]
        ['Lemma-2.json']
        """
        files = {Path(folder, claim.file_name): proof for claim, v in self.pairs() if (proof := v.certificate)}
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error
        for path in files:
            if path.is_symlink() or (path.exists() and not path.is_file()):
                raise InputError(f"cannot write {path}: it is not a regular file")
        for path, certificate in files.items():
            save_certificate(certificate, path)
        return list(files)


def decide_all(file: ClaimsFile, seconds: float = DEFAULT_SECONDS) -> Verdicts:
    return Verdicts(file, {claim.name: claim.decide(seconds) for claim in track(file.claims, "proving")})


def prove_file(path: str | os.PathLike[str], *, seconds: SupportsFloat = DEFAULT_SECONDS) -> Verdicts:
    """Prove or refute each claim of a claims file, and compare that with what the file expects.

    Parameters
    ----------
    path : path
        A file in TOML with `version = 1`, and a table `[[claim]]` for each claim. That has a `name` and a `statement`
        "lhs = rhs"; it may have `hypotheses`, `prior`, `integers` and `sequences` as for `prove`, `holds = false` if
        it should be refuted, and a `title`, `section` and `source`.
    seconds : number
        The time limit for each claim.

    Returns
    -------
    Verdicts
        The `Verdict` of each claim by name, `ok`, and a report.

    Raises
    ------
    InputError
        If the file or a formula in it cannot be read. The message names the claim.
    LimitError
        If the file or a claim is past a limit on size.

    Examples
    --------
    >>> import exactbnp as eb, pathlib
    >>> _ = pathlib.Path("claims.toml").write_text('''
    ... version = 1
    ... [[claim]]
    ... name = "Lemma 1"
    ... statement = "Sum(binomial(m, l), (l, 0, m)) = 2^m"
    ... [[claim]]
    ... name = "first draft"
    ... statement = "Sum(binomial(m, l), (l, 1, m)) = 2^m"
    ... holds = false
    ... ''')
    >>> eb.prove_file("claims.toml")
    Claims: 2 as expected.
    name         status   outcome      remark
    Lemma 1      proved   as expected
    first draft  refuted  as expected  at m = 0: left side 0, right side 1
    """
    with time_limit(limit := in_seconds(seconds)):  # a bad limit is no claim's fault
        file = read_claims(path)
    file.refuse_bad_formulas(limit)
    return decide_all(file, limit)
