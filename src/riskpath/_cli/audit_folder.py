"""What `certify --out` and `compare --out` write: the result, and a page to file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from riskpath._cli import terminal
from riskpath._cli.results_folder import (
    MODEL_FILE,
    REPORT_FILE,
    RESULT_FILE,
    file_hash,
    file_origin,
    json_bytes,
)
from riskpath._core.errors import RiskPathError
from riskpath._core.files import require_writable, write_atomically
from riskpath._core.text import printable, quoted

if TYPE_CHECKING:
    from riskpath._report.certificate import Certificate
    from riskpath._report.comparison import Comparison
    from riskpath._table.log import Log


def require_usable(folder: Path | None, inputs: Sequence[Path]) -> None:
    if folder is None:
        return
    for name in (RESULT_FILE, REPORT_FILE):
        require_writable(folder / name, inputs=inputs)
    if (folder / MODEL_FILE).exists():
        raise RiskPathError(
            f"{quoted(folder)} holds a selected model, whose own result and report would be "
            "lost. Name another folder with --out."
        )


def save(
    folder: Path | None,
    found: "Certificate | Comparison",
    target: str,
    file: Path,
    models: Sequence[Path],
    log: "Log",
) -> None:
    if folder is None:
        return
    from dataclasses import replace

    from riskpath._api.reporting import package_versions
    from riskpath._report.pages import audit_page
    from riskpath._results.json_values import as_json

    origin, versions = file_origin(file, log), package_versions()
    hashes = {f"SHA-256 of {each}": digest for each in models if (digest := file_hash(each))}
    origin = replace(origin, hashes=origin.hashes | hashes)
    record = found.to_dict() | as_json({"origin": origin, "versions": versions, "notes": log.notes})
    page = audit_page(found, target, origin, versions, log.notes)
    write_atomically(
        {folder / RESULT_FILE: json_bytes(record), folder / REPORT_FILE: page.encode()}
    )
    terminal.remark("saved", f"{printable(folder / RESULT_FILE)} and {REPORT_FILE}")
