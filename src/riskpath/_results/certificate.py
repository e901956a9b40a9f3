"""The record of a guarantee, and the sentences that state it."""

from dataclasses import dataclass, replace
from typing import Any

from riskpath._core.metric import Metric, Terms
from riskpath._core.table import label_key
from riskpath._core.text import confidence_percent, counted, listed, quoted
from riskpath._results.claims import Claim, Required, Roc, bounded_rows
from riskpath._results.json_values import as_json


@dataclass(frozen=True)
class Recall:
    """How much of one class a model finds."""

    label: str
    rows: int
    """The scored rows of this class."""
    found: int
    """How many of them the model predicted as this class."""
    lower: float
    """A bound on the share of the class's new rows that the model finds."""


@dataclass(frozen=True)
class Disagreement:
    """How far a refit strays, on unlabelled rows, from the model that was tested."""

    rows: int
    observed: float
    """An estimate: the share of rows with another class, or the mean capped difference."""
    upper: float
    """A bound on that, which the certificate's bound includes."""
    data_hash: str


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """With probability `confidence`, one model's expected loss on new rows is at most `upper`."""

    upper: float
    """The bound. It is on a loss: where more is better, on one minus the metric."""
    confidence: float
    loss: str
    """The name of the loss that is bounded."""
    cap: float | None
    """The most that one row counts for, where the loss has no limit of its own."""
    method: str
    """How the bound was proved, such as "binomial"."""
    n: int
    """Rows scored; with groups, one from each."""
    assumptions: tuple[str, ...]
    """What must be true for the bound to hold, in sentences."""
    observed: float
    """An estimate: the mean loss on the scored rows. It flatters if they were fitted too."""
    errors: int | None
    """In classification, the number of scored rows that were predicted wrongly."""
    over_cap: int | None
    """The number of scored rows whose loss was above `cap`."""
    baseline: float
    """An estimate: the same mean loss for always answering `baseline_answer`."""
    baseline_answer: str | float
    """The one class or value that the baseline always gives."""
    attempts: int
    """The number of runs among which the chance of failure is divided."""
    delta: float
    """The chance of failure spent on this run: (1 − confidence) / attempts."""
    split: str
    """Which rows were scored, in words."""
    data_hash: str
    """Identifies the scored rows."""
    model_hash: str | None
    """Identifies the model, if it is one of riskpath's."""
    costs: tuple[dict[str, Any], ...] | None = None
    """For the loss "cost": `true`, `predicted` (None for any other) and `cost`; others cost 1."""
    recalls: tuple[Recall, ...] = ()
    """For a classifier, a lower bound on each class's recall."""
    recall_delta: float | None = None
    """The chance that any recall's bound fails. It is spent on top of `delta`."""
    disagreement: Disagreement | None = None
    """For a refit. Then `n`, `observed`, `errors` and `over_cap` are the tested model's."""
    groups: bool = False
    """Whether the bound is about a random row of a new group, rather than a new row."""
    per_row: float | None = None
    """Where groups differ in size, an estimate: the loss when every row of theirs counts."""
    claims: tuple[Claim, ...] = ()
    """All hold together. The first is the bound above, as people know its metric."""
    by: str | None = None
    """The column that names the claims' subgroups."""
    positive: str | None = None
    """The class that recall, precision and the threshold are about."""
    required: Required | None = None
    """The requirement, if there was one. If it is not met, this says what could be."""
    met: bool | None = None
    """Whether the requirement is proved; None if there is none."""
    threshold: float | None = None
    """What meets it: the score from which to answer `positive`, to answer at all, or to put a
    class in a set; or an interval's half-width, in units of the model's spread if it has one."""
    weight_cap: float | None = None
    """With sample weights: heavier rows count as this."""
    roc: Roc | None = None
    """With a positive class: bounds on recall and specificity at every threshold."""

    def __getitem__(self, key: str | tuple[str, Any]) -> Claim:
        """The claim on a metric, or on a metric within a subgroup."""
        metric, where = key if isinstance(key, tuple) else (key, None)
        wanted = metric, None if where is None else label_key(where)
        for claim in self.claims:
            if (claim.metric, claim.where and label_key(claim.where)) == wanted:
                return claim
        metrics = listed(list(dict.fromkeys(claim.metric for claim in self.claims)), most=20)
        raise KeyError(f"No claim is about {key!r}. There are claims on {metrics}.")

    __iter__ = None  # or Python would try the keys 0, 1, 2

    def to_dict(self) -> dict[str, Any]:
        """The certificate as JSON values."""
        return as_json(self) | {"roc": self.roc and self.roc._to_dict(), "kind": "bound"}

    def __str__(self) -> str:
        parts = [self._requirement(), self._claim(), self._further(), self._comparison()]
        return " ".join(filter(None, parts))

    @property
    def _metric(self) -> Metric:
        return self._worded(self.claims[0])

    def _worded(self, claim: Claim) -> Metric:
        """Its metric, knowing as much as its words need."""
        classes = (self.positive or "",) if isinstance(self.baseline_answer, str) else ()
        terms = Terms(classes, positive=None if self.positive is None else 0, cap=claim.cap)
        return replace(claim._metric, terms=terms)

    def _unwatchable(self) -> str | None:
        """Why a monitor, which counts one loss a row, cannot test it."""
        if not (metric := self._metric).is_mean_of_rows:
            return f"its certificate is about {metric.measure}, which is no mean of one loss a row"
        if self.groups:
            return "its certificate is about groups, which count equally whatever their size"
        if self.weight_cap is not None:
            return "its certificate counts rows by their weights"
        return None

    def _requirement(self) -> str:
        """Empty if there is none."""
        if self.required is None:
            return ""
        if self.threshold is None:
            return self.required._shortfall()
        rule = self.required._rule(self.threshold, self.positive)
        return f"{self._promise('this model', self[self.required.metric])} {rule}".strip()

    def _further(self) -> str:
        """The other claims on all rows. Subgroups take a table."""
        stated = (self.loss, self.required.metric if self.required and self.met else None)
        others = [each for each in self.claims if each.where is None and each.metric not in stated]
        bounds = [
            f"{self._worded(each).full_measure} {each._bound_text}{each._metric.cap_clause}"
            for each in others
            if each._bound_text
        ]
        if count := len(self.claims) - sum(each.where is None for each in self.claims):
            bounds.append(f"{counted(count, 'claim')} by {quoted(self.by)}")
        estimates = [
            f"Its {each._metric.measure} is about {each._metric.text(each.observed)} (an estimate)."
            for each in others
            if not each._bound_text and each.observed is not None
        ]
        together = [f"These hold together with that: {'; '.join(bounds)}."] if bounds else []
        return " ".join(together + estimates)

    def _claim(self) -> str:
        return " ".join(filter(None, [self._promise("this model"), self._evidence(), self._rows()]))

    def _promise(self, subject: str, claim: Claim | None = None) -> str:
        claim = claim or self.claims[0]
        rows = bounded_rows(self.groups, self.weight_cap)
        metric = self._worded(claim)
        promise = metric.promise(subject, metric.bound_text(claim._bound), rows)
        return f"With {confidence_percent(self.confidence)} confidence, {promise}."

    def _evidence(self) -> str:
        metric, tested = self._metric, f"{counted(self.n, 'row')} that it had never seen"
        if self.groups:
            tested = f"{counted(self.n, 'row')}, each from a group that it had never seen"
        if self.disagreement is not None:
            return (
                "It is the refit, on all rows, of a model that scored "
                f"{metric.text(self.observed)} on {tested}; on "
                f"{counted(self.disagreement.rows, 'unlabelled row')} the two differ by "
                f"{metric.text(self.disagreement.observed)}."
            )
        if self.method == "srm" and self.cap is not None:
            return (
                f"Counted so, it misses its {counted(self.n, 'training row')} by "
                f"{metric.text(self.observed)} on average, and the bound allows for its complexity."
            )
        if self.method in ("srm", "occam"):
            return (
                f"It gets {self.errors:,} of its {counted(self.n, 'training row')} wrong, and the "
                "bound allows for its complexity."
            )
        misses = self.errors if self.cap is None else self.over_cap
        return metric.outcome(metric.text(metric.known(self.observed)), tested, misses)

    def _rows(self) -> str:
        if self.per_row is None:
            return ""
        observed = self._metric.text(self._metric.known(self.per_row))
        return (
            "A large group counts no more than a small one there; over all the groups' rows, its "
            f"{self._metric.measure} is about {observed} (an estimate)."
        )

    def _comparison(self) -> str:
        metric = self._metric
        verdict = "" if self.upper < self.baseline else ", so the bound is no better than that"
        baseline = metric.text(metric.known(self.baseline))
        return f"{metric.comparison(self.baseline_answer, baseline)}{verdict}."
