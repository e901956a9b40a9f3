"""Watching, for as long as labelled rows arrive, whether a limit on the loss still holds."""

import os
from pathlib import Path
from typing import Any, Self

from riskpath._certify.monitor.file import read_state, state_bytes, state_checksum
from riskpath._certify.monitor.losses import (
    given_losses,
    observe,
    require_own_state,
    state_for,
    unwatched_notes,
)
from riskpath._certify.monitor.state import State, feed
from riskpath._certify.monitor.text import monitor_record, monitor_summary
from riskpath._core.errors import RiskPathError
from riskpath._core.notes import Note, warn_of
from riskpath._core.text import printable
from riskpath._io.destinations import final_place, require_writable
from riskpath._io.exclusive import sole_use_of
from riskpath._io.writing import write_atomically
from riskpath._model.model import Model
from riskpath._table.formats.frames import as_cells, require_one_order
from riskpath._table.log import Log


class Monitor:
    """Raises an alarm once the losses prove that their expected value has been above a limit.

    While it is within the limit, the chance of ever raising an alarm is at most 1 − `confidence`,
    however long the monitor runs and however often you look. Its memory does not grow.

    Args:
        limit: The highest expected loss that is acceptable.
        cap: The most that one row counts for.
        confidence: The probability that there is never a false alarm.
    """

    def __init__(self, *, limit: float, cap: float = 1.0, confidence: float = 0.95) -> None:
        self._state = State.start(limit, cap, confidence)
        self._model: Model | None = None
        self._on_disk: dict[Path, str] = {}
        self._has_capped = False

    @classmethod
    def of(cls, model: Model, *, confidence: float = 0.95) -> Self:
        """A monitor of the model's certified bound.

        The certificate can fail too, which adds its δ to the chance of a false alarm.
        """
        state = state_for(_checked(model)._trained, confidence)
        warn_of(unwatched_notes(model._trained))
        return cls._holding(state, model)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, model: Model | None = None) -> Self:
        """Go on from a saved state. To `observe` again, pass the model that it belongs to."""
        state = read_state(Path(path))
        if model is not None:
            require_own_state(state, _checked(model)._trained, f"'{printable(path)}'")
        monitor = cls._holding(state, model)
        monitor._on_disk[final_place(Path(path))] = state_checksum(state)
        return monitor

    @property
    def alarm_row(self) -> int | None:
        """The row that raised the alarm, counted from 1 over all batches; None if none has."""
        return self._state.watch.alarm_row

    @property
    def rows(self) -> int:
        """How many rows have been counted."""
        return self._state.watch.rows

    @property
    def limit(self) -> float:
        return self._state.limit

    def update(self, losses: Any) -> None:
        """Count a batch of losses, in the order in which they arose.

        A batch that was fed before is left out with a warning, unless it could recur by chance.
        """
        rows, cap = given_losses(losses), self._state.cap
        fed = feed(self._state, [rows])
        is_capped = not self._has_capped and bool((rows.losses > cap).any())
        capped = Note("over-cap", f"Losses above the cap count as {cap:g}, now and from now on.")
        # Where warnings are errors, a batch that raises one must not have been counted.
        warn_of([*fed.notes, *[capped] * is_capped])
        self._state, self._has_capped = fed.state, self._has_capped or is_capped

    def observe(self, X: Any, y: Any) -> None:
        """Count the model's losses on a batch of new rows. Rows with no target are left out."""
        if self._model is None:
            advice = (
                "Monitor.load(path, model=model)" if self._state.source else "Monitor.of(model)"
            )
            raise RiskPathError(f"This monitor holds no model. Use {advice}, or call update.")
        require_one_order(X=X, y=y)
        table, log = self._model._table(X), Log()
        truth = as_cells(y, "y", len(table.rows), beside=X)
        fed = observe(self._state, self._model._trained, [(table, truth)], log)
        warn_of(log.notes)
        self._state = fed.state

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state. A failed or interrupted save leaves an earlier file as it was.

        It is refused if another run has changed the file since this monitor loaded or saved it.
        """
        require_writable(file := Path(path))
        place = final_place(file)
        with sole_use_of(file):
            known = self._on_disk.get(place)
            if known is not None and file.is_file() and state_checksum(read_state(file)) != known:
                raise RiskPathError(
                    f"Another run has saved to '{printable(path)}' meanwhile, and its rows would "
                    "be lost. Load the monitor again and feed it your batches again."
                )
            write_atomically({file: state_bytes(self._state)})
        self._on_disk[place] = state_checksum(self._state)

    def to_dict(self) -> dict[str, Any]:
        return monitor_record(self._state)

    def __str__(self) -> str:
        return monitor_summary(self._state)

    def __repr__(self) -> str:
        alarm = "no alarm" if self.alarm_row is None else f"alarm at row {self.alarm_row:,}"
        return f"<riskpath monitor: limit {self.limit:g}, {self.rows:,} rows, {alarm}>"

    @classmethod
    def _holding(cls, state: State, model: Model | None) -> Self:
        monitor = cls(limit=state.limit, cap=state.cap, confidence=state.confidence)
        monitor._state, monitor._model = state, model
        return monitor


def _checked(model: Any) -> Model:
    if not isinstance(model, Model):
        raise RiskPathError(
            "A monitor needs a riskpath model, such as s.model or rp.load(path). For any other, "
            "use Monitor(limit=...) and update it with your own losses."
        )
    return model
