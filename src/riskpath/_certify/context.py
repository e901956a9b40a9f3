"""What a certificate records besides its claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riskpath._core.assurance import Assurance
from riskpath._core.metric import ABSTAINED, Answers
from riskpath._core.text import counted, quoted
from riskpath._model.problem import Problem

_ABSTENTIONS = "Except in claims on the rows answered, an abstention counts as giving no class."


@dataclass(frozen=True)
class CertificateContext:
    assurance: Assurance
    split: str
    data_hash: str
    model_hash: str | None
    grouped: bool
    without_target: int
    further_assumptions: tuple[str, ...] = ()
    weight_cap: float | None = None
    class_weights: dict[str, float] | None = None
    by: str | None = None
    left_out: int = 0
    doubts: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        problem: Problem,
        assurance: Assurance,
        without_target: int,
        doubts: Sequence[str] = (),
        **rest: Any,
    ) -> Self:
        """For a selection. `without_target` counts such rows among the sealed ones."""
        return cls(
            assurance,
            grouped=not problem.data.independent,
            without_target=problem.without_target + without_target,
            doubts=(*(each.finding for each in problem.doubts if each.matters), *doubts),
            **rest,
        )

    def fields(
        self, about_metrics: tuple[str, ...], rows: Answers, *, is_set: bool
    ) -> dict[str, Any]:
        """`is_set` tells whether the scored rows set a threshold or a width."""
        if rows.scores is not None and np.any(rows.predicted == ABSTAINED):
            about_metrics += (_ABSTENTIONS,)
        return {
            "confidence": self.assurance.confidence,
            "attempts": self.assurance.attempts,
            "delta": self.assurance.delta,
            "assumptions": self.assumptions(is_set) + about_metrics,
            "split": self.split,
            "data_hash": self.data_hash,
            "model_hash": self.model_hash,
            "groups": self.grouped,
            "weight_cap": self.weight_cap,
            "class_weights": self.class_weights,
            "by": self.by,
            "left_out": self.left_out,
            "doubts": self.doubts,
        }

    def assumptions(self, is_set: bool = False) -> tuple[str, ...]:
        if self.grouped:
            sampling = (
                "The groups are independent draws from the population that the model will meet; "
                "the bound is about a random row of a new group."
            )
        else:
            sampling = (
                "The rows are independent draws from the population that the model will meet."
            )
        unchanged = (
            "The model is used as it is: not refitted, recalibrated or given a new threshold."
        )
        if is_set:
            unchanged = (
                "The model is used with the threshold or width set here, and otherwise as it is."
            )
        assumptions = [sampling, *self.further_assumptions, self.assurance.assumption, unchanged]
        if self.doubts:
            assumptions.insert(1, f"You vouched for that, although {' and '.join(self.doubts)}.")
        if self.without_target:
            assumptions.append(
                f"The bound is about rows that have a target; "
                f"{counted(self.without_target, 'row')} here had none."
            )
        if self.weight_cap is not None:
            assumptions.append(
                "Rows count by their weights, and new rows are weighted in the same way. A weight "
                f"above {self.weight_cap:,.6g} counts as that much."
            )
        if self.class_weights:
            caps = [f"{cap:,.6g} for {quoted(label)}" for label, cap in self.class_weights.items()]
            assumptions.append(
                f"No row counts for more than its class's weight: {', '.join(caps)}, and the least "
                "of those for any other class."
            )
        return tuple(assumptions)
