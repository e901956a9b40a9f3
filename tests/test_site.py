"""The generated parts of the manual. `make docs` builds the site and checks its links."""

import re
import runpy
from pathlib import Path

from tests.interface.surface import PINNED

DOCS = Path(__file__).parent.parent / "docs"


def expanded(hook):
    pages = [page.read_text(encoding="utf-8") for page in (DOCS / "reference").glob("*.md")]
    return runpy.run_path(str(DOCS / "site" / hook))["on_page_markdown"]("\n".join(pages))


def pinned(pattern):
    found = re.findall(pattern, PINNED.read_text(encoding="utf-8"), re.MULTILINE)
    assert found
    return set(found)


def test_the_api_reference_has_every_public_name_and_result():
    listed = re.findall(r"^::: .*\.(\w+)$", expanded("api_reference.py"), re.MULTILINE)
    names = pinned(r"^name riskpath\.(?:[a-z]+\.)?(\w+)(?:\(|$)") | pinned(r"^result (\w+)")
    assert names <= set(listed)


def test_the_command_reference_has_every_flag_under_its_command():
    parts = re.split(r"^## (.*)$", expanded("command_reference.py"), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    for command, flag in pinned(r"^command (\S+) (--[\w-]+)"):
        assert re.search(rf"<code>[^<]*{flag}\b", sections[command]), (command, flag)
