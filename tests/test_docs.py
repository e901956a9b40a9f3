"""Runs every page's examples: ```python blocks, and `$ riskpath` lines in ```console blocks."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def run_line(line):
    if re.search(r" [|<>] ", line):
        line = re.sub(r"\briskpath ", f"{shlex.quote(sys.executable)} -m riskpath ", line, count=1)
        subprocess.run(line, shell=True, check=True, capture_output=True)
    else:
        done = run(*shlex.split(line, comments=True)[1:])
        assert done.status == 0, f"{line}\n{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = "make_tables.py" if page.parent.name == "how-to" else "export_table.py"
    monkeypatch.setattr(sys, "argv", [script])
    runpy.run_path(str(ROOT / "examples" / script))  # writes the tables that the page reads
    namespace = {}
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(text, str(page), "exec"), namespace)
            continue
        for line in re.findall(r"^\$ (riskpath .*)", text.replace("\\\n", ""), re.MULTILINE):
            run_line(line)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
