"""Opening the sealed rows, once, for a model that is final but for a required threshold."""

from dataclasses import replace

import numpy as np

from riskpath._certify.claims import certify_rows
from riskpath._certify.context import CertificateContext
from riskpath._certify.scoring import ScoredRows
from riskpath._certify.sealed.plan import SealedPlan
from riskpath._certify.sealed.refit import Fitter, certified_refit, knowing_its_table, refitted
from riskpath._certify.sealed.rival import Rival
from riskpath._certify.sealed.rows import Opened, Sealed
from riskpath._certify.sealed.shortfall import shortfall_claim
from riskpath._certify.weights import capped_by_class, class_caps
from riskpath._checks.copies import COPIES, copies_note, originals, row_identities
from riskpath._checks.values import unlearnt_class_notes
from riskpath._core.arrays import Ints
from riskpath._core.notes import Doubt, Note
from riskpath._core.out_of_fold import OutOfFold
from riskpath._core.randomness import stream
from riskpath._model.encoding.fingerprints import digest
from riskpath._model.encoding.target import missing_target_notes
from riskpath._model.file.saving import model_hash
from riskpath._model.operating_point import OperatingPoint, SubgroupSetting, subgroups_by_key
from riskpath._model.problem import Problem
from riskpath._model.trained import Trained
from riskpath._report.certificate import Certificate, requirement
from riskpath._report.comparison import Comparison
from riskpath._table.log import Log

ALL_COPIES = Doubt("copies", "every sealed row is a copy of a training row", None).note(
    withholds=True
)
_NO_TARGETS = Note("too-few-rows", "No certificate: none of the sealed rows has a target.")


def certified(
    model: Trained,
    problem: Problem,
    sealed: Sealed,
    plan: SealedPlan,
    held_out: OutOfFold | None,
    fit_again: Fitter,
    log: Log,
    *,
    vouched: bool,
    best: Trained | None,
    rival: Rival | None,
) -> tuple[Trained, list[Note], Comparison | None]:
    """The model with its certificate, what the sealed rows gave cause to say, and any comparison.

    `held_out` holds training rows, and the raw scores that fits without them gave them.
    `best` is the best model that was found, if this one was chosen as simpler.
    """
    opened = sealed._open(model.encoder, model.target, plan.subgroups, log)
    if plan.keys:  # so that each row is certified with the setting that the model will give it
        column, keys = plan.keys
        opened = replace(opened, subgroups=subgroups_by_key(opened.features[:, column], keys))
    notes = missing_target_notes(model.target.name, problem.without_target + opened.without_target)
    if not len(opened.scored):
        return model, [*notes, _NO_TARGETS], None
    distinct = _distinct(problem, opened)
    copies = len(opened.scored) - len(distinct)
    if copies and not vouched:
        # Shuffled again, since the rows with the most copies would come first.
        opened = replace(opened, scored=stream(sealed._seed, "distinct").permutation(distinct))
        notes.append(copies_note(copies) if len(distinct) else ALL_COPIES)
    if not len(opened.scored):
        return model, notes, None
    scoring, count = _scoring(model, problem, sealed, opened, held_out), len(opened.features)
    context = CertificateContext.of(
        problem,
        plan.assurance,
        opened.without_target,
        [COPIES] if copies and vouched else [],
        left_out=0 if vouched else copies,
        split=f"{count} of {count + problem.data.rows} rows sealed with seed {sealed._seed}",
        data_hash=digest(opened.features[opened.scored], scoring.rows.truth),
        model_hash=None,
        weight_cap=sealed._weight_cap,
        class_weights=class_caps(scoring, sealed._weight_cap),
        by=plan.subgroups and plan.subgroups.column,
    )
    certificate = certify_rows(plan.claims, scoring, context)
    if plan.shortfall_delta:
        features, truth = opened.features[opened.scored], scoring.rows.truth
        answers = best.answers(features, truth, len(scoring.terms.classes)) if best else None
        claim = shortfall_claim(
            plan.claims.claims[0].metric, scoring, answers, plan.shortfall_delta
        )
        certificate = replace(certificate, shortfall=claim)
    positions = opened.positions[opened.scored]
    comparison = rival.comparison(plan.claims, scoring, positions, context) if rival else None
    model = _delivered(model, certificate, plan)
    model = knowing_its_table(model, problem, opened, has_seen_all=model.setting is not None)
    notes += unlearnt_class_notes(
        model.target.name, scoring.terms.classes[len(model.target.classes) :]
    )
    if certificate.met is False:
        notes.append(Note("requirement-unmet", requirement(certificate)))
    if plan.unlabelled is None:
        return model, notes, comparison
    model, doubts = certified_refit(model, problem, opened, plan.unlabelled, fit_again)
    return model, notes + doubts, None


def on_all_rows(model: Trained, problem: Problem, sealed: Sealed, fit_again: Fitter) -> Trained:
    """The same recipe with the sealed rows too, and so with no certificate."""
    if not len(sealed.positions):
        return replace(model, certificate=None)
    return refitted(
        model, problem, sealed._open(model.encoder, model.target, None, Log()), fit_again
    )


def _distinct(problem: Problem, opened: Opened) -> Ints:
    """The scored rows that copy neither a training row nor an earlier one of themselves."""
    scored, trained = opened.scored, problem.data.rows
    target = problem.target.covering(opened.answers)
    inputs = [problem.data.features, opened.features[scored]]
    copy_of = originals(
        np.vstack([row_identities(each, problem.encoder) for each in inputs]),
        np.concatenate([problem.given_targets, target.encode(opened.answers)[scored]]),
    )
    return scored[copy_of[trained:] == trained + np.arange(len(scored))]


def _scoring(
    model: Trained,
    problem: Problem,
    sealed: Sealed,
    opened: Opened,
    held_out: OutOfFold | None,
) -> ScoredRows:
    target, data = model.target.covering(opened.answers), problem.data
    classes = len(target.classes)
    every_row = model.answers(opened.features, target.encode(opened.answers), classes)
    every_row = replace(
        every_row,
        weights=opened.capped_weights,
        full_weights=opened.weights,
        subgroups=opened.subgroups,
    )
    practice = None
    if classes and held_out is not None:
        held = held_out.once()
        practice = model.class_answers(held.raw, held.targets, classes)
    known = problem.known
    scoring = ScoredRows(
        every_row.take(opened.scored),
        model.terms(target.classes),
        sealed._seed,
        model.caps,
        known=known,
        held_out=practice,
        every_row=every_row if opened.sizes_vary else None,
        rows_gathered=(data.rows + len(every_row)) / len(opened.scored),
        selected_on=problem.loss,
    )
    return capped_by_class(scoring, known)


def _delivered(model: Trained, certificate: Certificate, plan: SealedPlan) -> Trained:
    if (required := certificate.required) is not None and certificate.met:
        setting: OperatingPoint
        if certificate.thresholds and plan.keys:
            values, (column, keys) = np.array([*certificate.thresholds.values()]), plan.keys
            setting = SubgroupSetting.of(required.use, model.positive, values)
            setting = replace(setting, column=column, keys=keys)
        else:
            assert certificate.threshold is not None
            setting = OperatingPoint(required.use, certificate.threshold, model.positive)
        model = replace(model, setting=setting)
        certificate = replace(certificate, required=replace(required, is_in_model=True))
    return replace(model, certificate=replace(certificate, model_hash=model_hash(model)))
