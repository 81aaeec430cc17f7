"""Verdicts and certificates as JSON. `check` uses this, so it loads nothing of the search."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactbnp.output.atomic import replacing

if TYPE_CHECKING:
    from exactbnp.proof.kernel.claim import Verdict


def save_certificate(certificate: Mapping[str, Any], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(certificate, indent=1) + "\n", encoding="utf-8")


def facts_of(verdict: "Verdict") -> dict[str, Any]:
    """A verdict as JSON has it, without its certificate."""
    claim, point = verdict.claim, verdict.counterexample
    return {
        "status": verdict.status,
        "lhs": claim and claim.lhs,
        "rhs": claim and claim.rhs,
        "conditions": verdict.conditions,
        "counterexample": point and {name: str(value) for name, value in point.items()},
        "lhs_value": verdict.lhs_value,
        "rhs_value": verdict.rhs_value,
        "reason": verdict.reason,
    }
