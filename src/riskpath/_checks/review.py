"""The checks on encoded training rows, run in the order in which they inform each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskpath._checks.duplicates import find_copies
from riskpath._checks.groups import group_notes, likely_group
from riskpath._checks.leaks import leak_notes
from riskpath._checks.order import order_notes
from riskpath._core.arrays import Array, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.notes import Note
from riskpath._core.table import Table


def review(
    table: Table, rows: Ints, data: Dataset, names: Sequence[str], hashes: Ints
) -> tuple[Dataset, list[Note]]:
    """The data with many copies tied into groups, and what the user should know.

    `data` and `hashes` hold the table's `rows`, which are in random order, and `names` are
    the names of the columns of `data`.
    """
    # A category's words would make its repeats look less likely than they are.
    has_prose = any(not data.categories[span.column] for span in data.texts)
    copies, ordinary = (
        find_copies(data if has_prose else data.without_texts, hashes),
        data.without_texts,
    )
    notes = copies.notes()
    apart: Ints = np.flatnonzero(copies.originals == np.arange(data.rows))
    if data.groups is not None:
        apart = _first_of_each(data.groups, apart)
    elif data.times is None:
        group = likely_group(table, rows, ordinary, apart)
        notes += group_notes(group)
        in_file_order = np.argsort(rows)
        ordered = order_notes(table, rows[in_file_order], data.targets[in_file_order], data.classes)
        # Groups and copies explain why neighbours are alike.
        is_explained = group is not None or copies.are_many
        notes += [note for note in ordered if note.column or not is_explained]
        apart = apart if group is None else _first_of_each(group.values, apart)
    notes += leak_notes(ordinary, apart, names)
    return replace(data, groups=copies.fold_groups(data.groups)), notes


def _first_of_each(values: Array, rows: Ints) -> Ints:
    return rows[np.sort(np.unique(values[rows], return_index=True)[1])]
