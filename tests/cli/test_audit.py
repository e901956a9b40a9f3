"""Checks as a gate, and the page that an auditor files."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.command import run

MARKUP = "<script>alert(1)</script>"
CERTIFY = ["certify", "rows.csv", "--target", "y", "--score", "p"]
SELECT = ["select", "--target", "y", "--family", "linear", "--jobs", "1", "--no-forecast"]


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    p = special.expit(2 * rng.normal(size=1200))
    table = pd.DataFrame({"p": p, "y": 1 * (rng.random(1200) < p)})
    table["credit"] = np.rint(800 - 400 * p + rng.normal(0, 60, 1200))
    table[f"by{MARKUP}"] = rng.choice([MARKUP, "b"], 1200)
    table.to_csv(tmp_path / "rows.csv", index=False)
    table.head(12).to_csv(tmp_path / "few.csv", index=False)
    return tmp_path


@pytest.mark.parametrize(("level", "status"), [(0.7, 0), (0.86, 3), (0.99, 3), (7, 2)])
def test_only_proved_checks_give_status_zero(folder, level, status):
    assert run(*CERTIFY, "--check", f"auc>={level}", folder=folder).status == status


def test_the_page_leads_with_the_verdict_and_names_its_inputs(folder):
    checks = ["--check", "flagged-gap<=0.2", "--check", "auc>=0.99", "--by", f"by{MARKUP}"]
    done = run(*CERTIFY, *checks, "--out", "audit", folder=folder)
    page, text = ((folder / "audit" / name).read_text() for name in ("report.html", "result.json"))
    digest = hashlib.sha256((folder / "rows.csv").read_bytes()).hexdigest()
    assert done.status == 3 and done.out.startswith("NOT PASSED") and digest in text
    assert [each["verdict"] for each in json.loads(text)["checks"]] == ["proved", "disproved"]
    parts = ["Not passed", "flagged-gap&lt;=0.2", "What is proved", "<svg", "Assumptions", digest]
    assert sorted(parts, key=page.index) == parts and "<script" not in page


def test_a_comparison_is_filed_with_its_subgroups(folder):
    scores = ["--score", "credit", "--lower-is-positive", "credit", "--by", f"by{MARKUP}"]
    done = run("compare", *CERTIFY[1:], *scores, "--out", "audit", folder=folder)
    page, text = ((folder / "audit" / name).read_text() for name in ("report.html", "result.json"))
    assert done.status == 0 and "wrong way" not in done.err and json.loads(text)["second"] > 0.7
    assert [each["where"] for each in json.loads(text)["subgroups"]] == [MARKUP, "b"]
    assert "Within each subgroup" in page and "<script" not in page


def test_neither_a_failed_check_nor_an_audit_replaces_a_selected_model(folder):
    select = [*SELECT, "rows.csv", "--out", "run", "--check"]
    assert run(*select, "auc>=0.7", folder=folder).status == 0
    before = (folder / "run/result.json").read_bytes()
    assert run(*select, "auc>=0.99", folder=folder).status == 3
    assert run(*CERTIFY, "--out", "run", folder=folder).status == 2
    assert (folder / "run/result.json").read_bytes() == before
    assert "Not passed" in (folder / "run/unproved/report.html").read_text()


def test_without_a_certificate_no_check_passes(folder):
    done = run(*SELECT, "few.csv", "--check", "error<=0.99", folder=folder)
    assert done.status == 3 and "No check passes" in done.out + done.err
