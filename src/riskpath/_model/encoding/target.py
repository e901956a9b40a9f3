"""What a model predicts: a number or one of the training rows' classes, and how that is decided."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.errors import RiskPathError, unknown_name
from riskpath._core.metric import ABSTAINED
from riskpath._core.notes import Note
from riskpath._core.table import MISSING_CODE, Column, Label, label_key
from riskpath._core.text import counted, quoted
from riskpath._table.cell_table import Cells, CellTable, Timestamps
from riskpath._table.log import Log
from riskpath._table.readings.label_reading import LabelReading, learn_labels
from riskpath._table.readings.learning import Reading, learn_readings
from riskpath._table.readings.number_reading import BARE, NumberReading

UNSEEN_CLASS = -1
OPPOSITES = {
    "0": "1",
    "-1": "1",
    "false": "true",
    "f": "t",
    "no": "yes",
    "n": "y",
    "negative": "positive",
    "neg": "pos",
    "-": "+",
}
"""From a usual name of the negative class to that of the positive one, in lower case."""
# A lone letter says too little without its opposite: beside "m", "f" is not "false".
_AFFIRMATIVE = {"1", "+1", "01", "true", "yes", "positive", "pos", "ja", "oui", "si", "sí", "sim"}
_NEGATIVE = {"0", "false", "no", "none", "negative", "neg"}
TASKS = ("classification", "regression")
MOST_CLASSES = 1000
_MOST_NUMBERED_CLASSES = 20


@dataclass(frozen=True)
class Target:
    name: str
    classes: tuple[Label, ...] = ()
    """In sorted order; empty for regression."""
    reading: Reading | None = None
    """None where none was learnt: the classes, or the cells themselves, then decide."""
    floor: float | None = None
    """No prediction is lower."""

    @classmethod
    def of_classes(cls, column: Column) -> "Target":
        column = column.coded()
        present = [column.labels[code] for code in np.unique(column.values) if code != MISSING_CODE]
        present.sort(key=lambda label: (isinstance(label, str), label))
        # Spellings of one class, such as "true" and "True", count once.
        return cls(column.name, tuple({label_key(label): label for label in present}.values()))

    @classmethod
    def learn(cls, cells: Cells, reading: Reading, task: str, *, is_file: bool) -> "Target":
        """From the training rows' cells, and the reading that was learned from them."""
        column = reading.read(cells, Log())
        if task == "regression":
            is_amount = column.kind == "number" and column.values[~column.missing()].min() >= 0
            return cls(cells.name, (), reading, 0.0 if is_amount else None)
        is_plain = isinstance(reading, NumberReading) and reading.signs == (BARE,)
        if not is_plain or reading.thousands:  # type: ignore[union-attr]
            return replace(cls.of_classes(column), reading=reading)
        # Read as labels, a word among numbered classes is a new class, not a missing target.
        lacking = cells.take(np.flatnonzero(column.missing())).texts.drop_nulls().str.strip_chars()
        missing = tuple(dict.fromkeys([*reading.missing, *sorted(set(lacking) - {""})]))
        if not is_file and isinstance(cells.content, pl.Series) and cells.stored_numbers is None:
            as_given = learn_labels(cells.telling(missing=missing), Log(), none_is_missing=True)
            column = as_given.read(cells, Log())
        target = cls.of_classes(column)
        labels = LabelReading.of(map(label_key, target.classes), missing)
        # A number of many digits has spellings that only its reading as a number can match.
        are_matched = len(labels.read(cells, Log()).labels) == len(target.classes)
        return replace(target, reading=labels if are_matched else reading)

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    def read(self, cells: Cells, log: Log) -> Column:
        """Further rows' true answers."""
        reading = self.reading
        if reading is None and self.classes:
            reading = LabelReading.of(dict.fromkeys(map(label_key, self.classes)))
        if reading is None:
            return read_answers(cells, "regression", log)
        return reading.overridden(cells.told).read(cells.telling(kind=reading.kind), log)

    def extended(self, labels: Iterable[Label]) -> "Target":
        """With further classes after its own, whose codes stay as they are."""
        known = set(map(label_key, self.classes))
        others = {label_key(label): label for label in labels if label_key(label) not in known}
        return replace(self, classes=(*self.classes, *others.values()))

    def covering(self, column: Column) -> "Target":
        return self.extended(Target.of_classes(column).classes) if self.classes else self

    def encode(self, column: Column) -> Array:
        if not self.classes:
            return numbers_of(column)
        column = column.coded()
        code_of = {label_key(label): code for code, label in enumerate(self.classes)}
        codes = [code_of.get(label_key(label), UNSEEN_CLASS) for label in column.labels]
        return np.array([*codes, UNSEEN_CLASS], np.int64)[column.values]

    def values(self, outputs: Floats) -> Floats:
        """A regression's predictions, from its predictor's outputs."""
        return outputs if self.floor is None else np.maximum(outputs, self.floor)

    def decode(self, decisions: Array) -> Array:
        if not self.classes:
            return decisions
        if (abstained := decisions == ABSTAINED).any():
            return np.array([*self.classes, None], dtype=object)[np.where(abstained, -1, decisions)]
        types = set(map(type, self.classes))
        uniform = len(types) == 1 and str not in types
        return np.array(self.classes, dtype=None if uniform else object)[decisions]


def customary_positive(classes: tuple[Label, ...]) -> int | None:
    """The code of the one of two classes that their names alone mark as positive, if any."""
    if len(classes) != 2:
        return None
    keys = [label_key(label).casefold().removesuffix(".") for label in classes]
    marks = [
        (
            OPPOSITES.get(other) == key,
            key in _AFFIRMATIVE,
            other in _NEGATIVE or bool(re.fullmatch(f"no[nt]?[-_ ]?{re.escape(key)}", other)),
        )
        for key, other in (keys, keys[::-1])
    ]
    return None if marks[0] == marks[1] else int(marks[1] > marks[0])


def is_rarer_class(named: Label | None, classes: tuple[Label, ...]) -> bool:
    """Whether `positive_class` has to count the rows."""
    return named is None and len(classes) == 2 and customary_positive(classes) is None


def positive_class(named: Label | None, classes: tuple[Label, ...], truth: Array) -> int | None:
    """The code of the class that the user named. Else, of two, the customary or the rarer one."""
    if named is None and len(classes) != 2:
        return None
    if named is None and (customary := customary_positive(classes)) is not None:
        return customary
    if named is None:
        # Within two standard errors of a tie, the later class wins, so that no split decides it.
        return int(2 * np.count_nonzero(truth == 1) - len(truth) <= 2 * len(truth) ** 0.5)
    if not classes:
        raise RiskPathError("A regression has no positive class. Leave out --positive (positive=).")
    if (code := label_codes([named], classes)[0]) is None:
        raise unknown_name("class", named, list(map(label_key, classes)))
    return code


def label_codes(labels: Sequence[Label], classes: tuple[Label, ...]) -> list[int | None]:
    """The class that each label spells, as a cell would be read; None where it is none."""
    keys = list(dict.fromkeys(map(label_key, classes)))
    texts = pl.Series(list(map(str, labels)), dtype=pl.String)
    read = LabelReading.of(keys).read(Cells("labels", texts, np.arange(len(labels))), Log())
    return [code if 0 <= code < len(keys) else None for code in read.values.tolist()]


def as_answers(cells: Cells, task: str | None, *, is_file: bool = False) -> Cells:
    """Marked as a column of true or predicted answers."""
    holds_dates = isinstance(cells.content, Timestamps) or cells.declared == "date"
    if is_file and holds_dates and not cells.told.kind and task != "regression":
        return cells.telling(is_answer=True, kind="category")  # as in a text file
    if task == "regression" and not holds_dates and not cells.told.kind:
        return cells.telling(is_answer=True, kind="number")
    return cells.telling(is_answer=True)


def read_answers(
    cells: Cells, task: str | None, log: Log, *, beside: CellTable | None = None
) -> Column:
    """By a reading learned from these very cells."""
    table = beside or CellTable((), cells.rows)
    cells = as_answers(cells, task, is_file=table.is_file)
    return learn_readings(table.of([cells]), log)[0].read(cells, log)


def numbers_of(column: Column) -> Floats:
    """The column's values as numbers, or an error that names the first one that is not."""
    if not column.is_coded:
        return column.values
    numbers = np.full(len(column.labels) + 1, np.nan)
    for code in np.unique(column.values[~column.missing()]).tolist():
        try:
            numbers[code] = float(column.labels[code])
        except ValueError:
            raise RiskPathError(
                f"Column {quoted(column.name)} should hold numbers, but it holds "
                f"{quoted(column.labels[code])}."
            ) from None
    return numbers[column.values]


def infer_task(target: Column) -> str:
    """Words, two values, or a few whole numbers that each recur, are classes."""
    if target.is_coded:
        return "classification"
    distinct = np.unique(target.values)
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(target.values) / 3)
    is_numbered = few and (distinct == np.rint(distinct)).all()
    return "classification" if len(distinct) <= 2 or is_numbered else "regression"


def guess_notes(column: Column, target: Target) -> list[Note]:
    """A note if the inferred task could well be the other one."""
    if column.is_coded or len(target.classes) <= 2:
        return []
    message = (
        f"The target holds {len(target.classes)} whole numbers, taken as classes. "
        "If they are amounts or ratings, set the task to regression."
    )
    return [Note("task-guessed", message, column.name)]


def labelled_rows(target: Column) -> Ints:
    """The rows that have a target; an error if there are none."""
    if not len(target.values):
        raise RiskPathError("The table has no rows.")
    rows = np.flatnonzero(~target.missing())
    if not len(rows):
        raise RiskPathError(f"The target {quoted(target.name)} is missing in every row.")
    return rows


def missing_target_notes(name: str, count: int) -> list[Note]:
    message = f"Left out {counted(count, 'row')} with no value for {quoted(name)}."
    return [Note("missing-target", message, name)] if count else []


def date_notes(column: Column) -> list[Note]:
    message = (
        f"The target {quoted(column.name)} holds dates. They are predicted as days since "
        "1970-01-01, and every error is in days."
    )
    return [Note("date-target", message, column.name)] if column.kind == "date" else []


def require_variety(target: Column) -> None:
    if target.is_coded:
        keys = {label_key(target.labels[code]) for code in np.unique(target.values)}
    else:
        keys = {label_key(float(extreme)) for extreme in (target.values.min(), target.values.max())}
    if len(keys) == 1:
        raise RiskPathError(
            f"The target {quoted(target.name)} has a single class or value, "
            f"{quoted(keys.pop())}, in the training rows, so there is nothing to predict."
        )


def require_recurring_classes(target: Target, rows: int) -> None:
    count = len(target.classes)
    if count > MOST_CLASSES or count > max(_MOST_NUMBERED_CLASSES, rows / 2):
        raise RiskPathError(
            f"The target {quoted(target.name)} has {count:,} classes in {rows:,} training rows. "
            f"Classification takes at most {MOST_CLASSES:,}, with two rows each on average; "
            "for numbers, use regression."
        )
