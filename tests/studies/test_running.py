import json
from dataclasses import dataclass

import joblib
import numpy as np
import pytest

import riskpath as rp
from riskpath import studies
from riskpath.studies._theory_studies import PerceptronStudy

SMALL = {"inputs": 9, "rows": [5, 10], "repeats": 6}


@pytest.fixture
def repeats_run(monkeypatch):
    """The repeats that the perceptron study really works out; it draws no figures."""
    seen, trial = [], PerceptronStudy.trial
    monkeypatch.setattr(
        PerceptronStudy, "trial", lambda self, draw: seen.append(draw.repeat) or trial(self, draw)
    )
    monkeypatch.setattr(PerceptronStudy, "plot", lambda self, means: {})
    return seen


def test_only_the_seed_changes_the_result():
    small = {"name": "intervals", "switches": 3, "repeats": 3}
    records = studies.run(**small, rows=[40, 80]).records
    assert studies.run(**small, rows=[40, 80], n_jobs=2).records == records
    assert studies.run(**small, rows=[80]).records == records[len(records) // 2 :]
    assert studies.run(**small, rows=[40, 80], random_state=1).records != records


def test_an_interrupted_study_resumes_and_more_repeats_extend_it(tmp_path, repeats_run):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        studies.run("perceptron", **SMALL, out=tmp_path, progress=interrupt)
    calls = []
    resumed = studies.run("perceptron", **SMALL, out=tmp_path, progress=lambda *c: calls.append(c))
    assert calls == [(done, 6) for done in range(2, 7)]
    studies.run("perceptron", **SMALL | {"repeats": 8}, out=tmp_path)
    assert repeats_run == list(range(8))
    assert resumed.to_dict() == studies.run("perceptron", **SMALL).to_dict()


@pytest.mark.parametrize("change", [{"inputs": 11}, {"rows": [5]}, {"random_state": 1}])
def test_other_settings_reuse_nothing(tmp_path, repeats_run, change):
    studies.run("perceptron", **SMALL, out=tmp_path)
    studies.run("perceptron", **SMALL | change, out=tmp_path)
    assert len(repeats_run) == 12


def test_damaged_trials_are_run_again(tmp_path, repeats_run):
    records = studies.run("perceptron", **SMALL, out=tmp_path).records
    cut, edited, other, *_ = sorted((tmp_path / "trials").iterdir())
    cut.write_bytes(cut.read_bytes()[:50])
    edited.write_text(edited.read_text().replace('"level": 9.0', '"level": 8.0'))
    other.write_text("[]")
    assert studies.run("perceptron", **SMALL, out=tmp_path).records == records
    assert repeats_run[6:] == [0, 1, 2]


def test_records_are_means_with_standard_errors(tmp_path, repeats_run):
    record = studies.run("perceptron", **SMALL, out=tmp_path).records[1]
    trials = [json.loads(file.read_text()) for file in (tmp_path / "trials").iterdir()]
    errors = [trial["findings"]["records"][1]["error"] for trial in trials]
    assert record["error"] == pytest.approx(np.mean(errors))
    assert record["error_se"] == pytest.approx(np.std(errors, ddof=1) / np.sqrt(6))
    assert record["error_se"] > 0


@dataclass(frozen=True)
class Line:
    """y = scale·(x₁ + noise), so that no model's squared error is below scale²/4."""

    scale: float = 1.0

    def sample(self, rows, rng):
        X = rng.normal(size=(rows, 3))
        return X, self.scale * (X[:, 0] + rng.normal(0, 0.5, rows))

    def risk(self, predict):
        X = np.random.default_rng(0).normal(size=(500, 3))
        return np.mean((predict(X) - self.scale * X[:, 0]) ** 2) + self.scale**2 / 4


class Words:
    def sample(self, rows, rng):
        X = rng.random((rows, 1))
        return X, np.where(X[:, 0] > 0.5, "high", "low")

    def risk(self, predict):
        return np.mean(predict([[0.1], [0.9]]) != ["low", "high"])


def compare(teacher=None, **settings):
    usual = {"families": "linear", "rules": "cv", "rows": [60], "repeats": 3}
    return studies.compare(teacher or Line(), **usual | settings)


def test_own_rules_pick_among_own_families():
    rules = {"three folds": rp.rules.CrossValidation(folds=3), "sm": "sm", "bits": "mdl"}
    study = compare(families=[rp.families.Tree(levels=[1, 2, 4]), "linear"], rules=rules)
    errors = {record["rule"]: record["error"] for record in study.records}
    assert list(errors) == ["oracle", *rules]
    assert 0.25 < errors["oracle"] == min(errors.values()) <= max(errors.values()) < 0.3


def test_a_teacher_gets_predictions_in_its_own_labels():
    assert [record["error"] for record in compare(Words(), families="tree").records] == [0, 0]


@pytest.mark.parametrize(
    "teacher",
    [studies.IntervalsTeacher([0.3, 0.6], 0.1), studies.CommitteeTeacher([[1, -1, 1, 1, -1]], 0.2)],
)
def test_a_built_in_teachers_shortcut_gives_its_public_risk(teacher):
    class Plain:
        sample, risk = teacher.sample, teacher.risk

    family = rp.families.Tree(levels=[1, 2, 5])
    quick, plain = (compare(each, families=family).records for each in (teacher, Plain()))
    assert [each["error"] for each in quick] == pytest.approx([each["error"] for each in plain])


def test_an_edited_teacher_does_not_resume_from_the_old_one(tmp_path):
    compare(Line(1), out=tmp_path)
    assert compare(Line(2), out=tmp_path).records == compare(Line(2)).records


@pytest.mark.parametrize(("scale", "shown"), [(1e-4, "e-09 ±"), (0.1, " 0.002"), (1e3, ",")])
def test_risks_are_printed_in_any_units(scale, shown):
    assert shown in str(compare(Line(scale))).splitlines()[-1]


def test_a_rules_name_stays_text(tmp_path):
    study = compare(rules={"$\\nonsense{$\x1b[2J": "cv"}, out=tmp_path)
    assert "\x1b" not in str(study)
    assert (tmp_path / "custom-rules.png").stat().st_size > 1000


@pytest.mark.slow
def test_a_study_runs_in_other_processes():
    with joblib.parallel_config("loky"):
        assert compare(lambda rng: Line(rng.random()), n_jobs=2).records == (
            compare(lambda rng: Line(rng.random())).records
        )


class Returning(Line):
    def __init__(self, drawn=None, risk=0.0):
        vars(self).update(sample=lambda rows, rng: drawn, risk=lambda predict: risk)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"teacher": "line"}, "teacher must be"),
        ({"teacher": Returning()}, "must return a pair"),
        ({"teacher": Returning((np.ones(60), np.ones(60)))}, "matrix of numbers"),
        ({"teacher": Returning((np.ones((9, 1)), np.ones(9)))}, "Asked for 60 rows"),
        ({"teacher": Returning((np.eye(60), np.full(60, np.nan)))}, "y must be finite"),
        ({"teacher": Returning((np.eye(60), np.arange(60.0)), np.nan)}, "finite number"),
        ({"families": []}, "at least one family"),
        ({"families": "intervals"}, "is for two classes"),
        ({"rules": ["cv", "cv"]}, "name of its own"),
        ({"rules": "occam"}, "serves no family"),
        ({"rows": []}, "rows must be"),
        ({"rows": [5]}, "rows must be"),
        ({"repeats": 1}, "repeats must be"),
        ({"n_jobs": 0}, "jobs"),
    ],
)
def test_nonsense_is_refused_by_name(settings, reason):
    with pytest.raises(rp.RiskPathError, match=reason):
        compare(**settings)


def test_a_folder_keeps_no_figure_of_an_earlier_study(tmp_path):
    studies.run("consistency", quick=True, repeats=2, rows=[20], out=tmp_path)
    (earlier,) = tmp_path.glob("*.png")
    (mine := tmp_path / "consistency-mine.png").write_bytes(earlier.read_bytes())
    later = studies.run("intervals", quick=True, repeats=2, rows=[50])
    assert {*later.save(tmp_path), mine} == set(tmp_path.glob("*.*"))
