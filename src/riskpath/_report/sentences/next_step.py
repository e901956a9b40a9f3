"""What to do with a selection: the one thing that matters most."""

from riskpath._report.sentences.selection import CAVEATS, before_setting, notes_coded
from riskpath._results.certificate import Certificate
from riskpath._results.selection import SelectionRecord

# By the codes of the notes that call for them, gravest first.
_REMEDIES = {
    ("leak",): "Trust no figure here until you have checked the column in the warning. If it is "
    "not known at the time of predicting, leave it out (--drop) and run again.",
    ("ranks-only",): "Run again with a measure that suits a rare class: {measures}.",
    CAVEATS: "Act on the caution about the rows first. Until you do, every figure here may flatter "
    "the model.",
    ("requirement-unmet",): "Do not rely on this model for that requirement. Ask for less, or add "
    "rows.",
    ("no-signal",): "Do not use this model yet. Look for columns that say more about the target, "
    "or add rows.",
}


def next_step(record: SelectionRecord, certificate: Certificate | None) -> str:
    is_dry = certificate is None and record.sealed_rows and not _lacks_rows(record)
    unspent = " The sealed rows are still unopened, so a change costs nothing." if is_dry else ""
    for codes, remedy in _REMEDIES.items():
        if notes_coded(record, codes):
            return remedy.format(measures=_suitable_measures(record)) + unspent
    if is_dry:
        rare = "Decide whether error rate is the right loss, as one class is far commoner. "
        return rare * _is_imbalanced(record, certificate) + (
            "When the table and the options are settled, run again without --dry-run (dry_run=) "
            "to get the certificate."
        )
    if certificate is None and record.forward_in_time:
        return "Compare its predictions with the true answers as they arrive, since it may drift."
    if certificate is None:
        return "For a guarantee, test the model on rows that it has never seen (certify)."
    if is_weak(record, certificate):
        return (
            "The bound does not show that the model beats the baseline. To settle that, test it "
            "on more rows that it has never seen (certify)."
        )
    enough = "those bounds are" if len(certificate.claims) > 1 else "that bound is"
    if _is_imbalanced(record, certificate):
        enough = "that bound, and the share of each class that it finds, are"
    later = "watch it as true answers arrive (monitor)"
    if certificate._unwatchable():
        later = "test it again when more true answers have arrived (certify)"
    return f"If {enough} good enough for your purpose, put the model to use (predict), and {later}."


def _suitable_measures(record: SelectionRecord) -> str:
    priced = "--cost if you know what a miss costs"
    if len(record.classes) > 2:
        return f"--loss balanced-error to count every class equally, or {priced}"
    return (
        "--loss auc to rank the rows, adding --require 'recall>=0.8' to find a stated share of "
        f"that class; or {priced}"
    )


def is_weak(record: SelectionRecord, certificate: Certificate | None) -> bool:
    """Whether the bound is no better than the baseline. A threshold gives up loss on purpose."""
    if certificate is None or before_setting(record, certificate):
        return False
    return certificate.upper >= certificate.baseline


def _is_imbalanced(record: SelectionRecord, certificate: Certificate | None) -> bool:
    return bool(notes_coded(record, ("imbalanced",))) and not (certificate and certificate.required)


def _lacks_rows(record: SelectionRecord) -> bool:
    return bool(notes_coded(record, ("too-few-rows",)))
