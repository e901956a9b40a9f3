"""Counting the certificates that were drawn from one table, since a user may keep the best."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskpath._checks.copies import cell_numbers
from riskpath._core.arrays import Ints
from riskpath._core.assurance import Assurance
from riskpath._core.errors import RiskPathError
from riskpath._core.text import confidence_percent
from riskpath._model.encoding.fingerprints import mixed
from riskpath._report.certificate import Certificate
from riskpath._table.examples import Examples

_SKETCHED_ROWS = 64
_SAME_ROWS = 0.8


@dataclass(frozen=True)
class Sketch:
    """Enough to know a table again after sorting it, or changing a few rows or columns."""

    columns: str
    """A hash of each column's cells in any order."""
    rows: str
    """Four digits of each of the least hashes of the rows, which give no row away."""

    @classmethod
    def of(cls, examples: Examples) -> "Sketch":
        sums: list[int] = []
        rows: Ints = np.zeros(len(examples.target.rows), np.uint64)
        for cells in (*examples.features.columns, examples.target):
            hashes = mixed(np.asarray(cell_numbers(cells) + 1, np.float64).view(np.uint64))
            sums.append(int(hashes.sum() >> np.uint64(32)))
            rows = mixed(rows + hashes)
        least = np.sort(rows)[:_SKETCHED_ROWS] & np.uint64(0xFFFF)
        return cls(*(" ".join(f"{word:x}" for word in each) for each in (sums, least.tolist())))

    def resembles(self, other: "Sketch") -> bool:
        return _shared(self.columns, other.columns) > 0.5 or (
            _shared(self.rows, other.rows) >= _SAME_ROWS
        )


@dataclass(frozen=True)
class Look:
    table: Sketch
    result: str
    """The same for a rerun that changes nothing, which is no new look."""
    delta: float

    @classmethod
    def at(cls, table: Sketch, certificate: Certificate) -> "Look":
        claims = [(each.metric, each.where, each.delta) for each in certificate.claims]
        if lost := certificate.shortfall:  # another best model makes another claim
            claims.append((lost.metric, repr(lost.upper), lost.delta))
        # Two columns may name their subgroups alike, and each set of checks gets the whole δ.
        asked = certificate.required, certificate.by, sorted(map(str, certificate.checks)), claims
        terms = repr((certificate.model_hash, certificate.data_hash, *asked))
        return cls(table, hashlib.sha256(terms.encode()).hexdigest()[:16], certificate.delta)


@dataclass(frozen=True)
class Looks:
    """The looks so far, at any tables, and the table of this run."""

    earlier: Sequence[Look]
    table: Sketch

    def require_confidence(self, assurance: Assurance) -> None:
        if math.fsum(self._spent.values()) + assurance.delta >= 1 - 1e-9:
            raise RiskPathError(
                f"This table has been certified {len(self._spent):,} times, which leaves no "
                "confidence. Test the model that you prefer on fresh rows, with certify."
            )

    def charged(self, certificate: Certificate) -> Certificate:
        """All the looks' bounds hold together with what confidence is left, so any one does."""
        own = Look.at(self.table, certificate)
        spent = self._spent | {own.result: own.delta}
        left = round(1 - math.fsum(spent.values()), 12)
        if left >= round(certificate.confidence, 12):
            return certificate
        planned = Assurance(certificate.confidence, certificate.attempts).assumption
        counted = (
            f"This run was picked from at most {len(spent):,} on this table, which leaves "
            f"{confidence_percent(left)} of the {confidence_percent(certificate.confidence)} "
            "confidence that was asked for. None was tuned to fit the sealed rows."
        )
        assumptions = tuple(
            counted if each == planned else each for each in certificate.assumptions
        )
        return replace(certificate, confidence=left, attempts=len(spent), assumptions=assumptions)

    def after(self, certificate: Certificate | None) -> list[Look]:
        own = [] if certificate is None else [Look.at(self.table, certificate)]
        return list({each.result: each for each in (*self.earlier, *own)}.values())

    @property
    def _spent(self) -> dict[str, float]:
        return {
            each.result: each.delta for each in self.earlier if each.table.resembles(self.table)
        }


def _shared(first: str, second: str) -> float:
    one, other = set(first.split()), set(second.split())
    return len(one & other) / max(min(len(one), len(other)), 1)
