"""Writing files so that a failure, an interruption or another run leaves no half of anything."""

import os
import secrets
import stat
import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from riskpath._io.destinations import final_place, is_stream
from riskpath._io.errors import file_error
from riskpath._io.exclusive import sole_use_of

Permissions: TypeAlias = Mapping[Path, os.stat_result]


def write_atomically(
    contents: Mapping[Path, bytes | Iterable[bytes]],
    *,
    outdated: Iterable[Path] = (),
    permissions: Permissions | None = None,
) -> None:
    """Write every file in full beside its destination, and only then move them into place.

    Several files must share a folder. They arrive, and the `outdated` ones leave, while other
    writers wait. A replaced file keeps its permissions; `permissions` has those of removed ones.
    """
    kept = {**(permissions or {}), **permissions_of(contents)}
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            parts = _started(content)
            if is_stream(path):
                with path.open("ab") as stream:
                    stream.writelines(parts)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = final_place(path).with_name(f".riskpath-{secrets.token_hex(6)}.part")
            _write_draft(drafts[path], parts, kept.get(path))
        with sole_use_of(path.parent / "riskpath") if len(contents) > 1 else nullcontext():
            for path in outdated:
                if path not in contents and path.is_file() and not is_stream(path):
                    final_place(path).unlink()
            for path, finished in drafts.items():
                finished.replace(final_place(path))
    except OSError as error:
        raise file_error("write", path, error) from error
    finally:
        for leftover in drafts.values():
            with suppress(OSError):
                leftover.unlink()


def permissions_of(paths: Iterable[Path]) -> Permissions:
    """Of those that exist."""
    found = {}
    for path in paths:
        with suppress(OSError):
            found[path] = path.stat()
    return found


def _started(content: bytes | Iterable[bytes]) -> Iterable[bytes]:
    """Most bad input shows in the first part, so that is made before any folder is."""
    parts = iter([content] if isinstance(content, bytes) else content)
    return chain([next(parts, b"")], parts)


def _write_draft(draft: Path, parts: Iterable[bytes], former: os.stat_result | None) -> None:
    create = partial(os.open, mode=0o666 if former is None else 0o600)
    with open(draft, "xb", opener=create) as stream:
        if former is not None:
            _inherit(stream.fileno(), former)
        stream.writelines(parts)
        stream.flush()
        os.fsync(stream.fileno())


def _inherit(descriptor: int, former: os.stat_result) -> None:
    """As far as we are allowed to: only root gives files away, and some disks have no modes."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.fchown(descriptor, -1, former.st_gid)
        with suppress(OSError):
            os.fchown(descriptor, former.st_uid, -1)
        same_group = os.fstat(descriptor).st_gid == former.st_gid
        with suppress(OSError):
            os.fchmod(descriptor, former.st_mode & 0o777 & ~(0 if same_group else stat.S_IRWXG))
