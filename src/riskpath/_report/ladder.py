"""The ladder in words: how the loss falls with size, and whether a readable model would do."""

from riskpath._report.names import MODEL_NAMES
from riskpath._report.selection import known_text
from riskpath._results.ladder import READABLE_SIZE, Rung, lowest_within
from riskpath._results.selection import SelectionRecord

_ABOUT_AS_GOOD = 0.05


def main_rungs(record: SelectionRecord) -> list[Rung]:
    """One for each family: the best of a readable size, unless another was chosen.

    They come in order of falling loss, and the best model ends them.
    """
    rungs = record.ladder
    shown: dict[str, Rung] = {}
    for rung in rungs:
        other = shown.setdefault(rung.family, rung)
        if rung.size <= READABLE_SIZE and rung.estimate < other.estimate:
            shown[rung.family] = rung
    chosen = rungs[-1 if record.simplest is None else lowest_within(rungs, record.simplest)]
    shown[chosen.family] = chosen
    below = (rung for rung in shown.values() if rung is not rungs[-1])
    return [*sorted(below, key=lambda rung: -rung.estimate), rungs[-1]]


def rung_name(rung: Rung) -> str:
    has_parts = rung.parts and rung.family != "constant"
    return f"{rung.family} ({rung.parts})" if has_parts else rung.family


def ladder_entries(record: SelectionRecord) -> list[tuple[str, str]]:
    steps = (
        f"{rung_name(each)} {known_text(record, each.estimate)}" for each in main_rungs(record)
    )
    entries = [("Ladder", f"{', '.join(steps)} (estimated {record.metric.measure})")]
    return entries + [("Simpler", each) for each in [simpler_sentence(record)] if each]


def simpler_sentence(record: SelectionRecord) -> str:
    """Empty unless a smaller, readable model is about as good as the one that was delivered."""
    rung = record.ladder[lowest_within(record.ladder, _ABOUT_AS_GOOD)]
    is_news = record.simplest is None and rung is not record.ladder[-1]
    if not (is_news and 1 < rung.size <= READABLE_SIZE):
        return ""
    estimate = f"{record.metric.measure} {known_text(record, rung.estimate)}"
    return (
        f"{MODEL_NAMES[rung.family].capitalize()} of {rung.parts} is about as good (estimated "
        f"{estimate}). --simplest {_ABOUT_AS_GOOD:.0%} delivers it."
    )
