"""Opening, locking and atomically writing files, with errors that name them."""

import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeAlias

from riskpath._core.errors import RiskPathError
from riskpath._core.text import printable


def file_error(verb: str, path: Path, error: OSError) -> RiskPathError:
    reason = (error.strerror or str(error)).lower()
    return RiskPathError(f"Cannot {verb} '{printable(path)}': {reason}.")


STANDARD_INPUT = Path("-")


@contextmanager
def opened(path: Path, *, dash_is_piped: bool = True) -> Iterator[BinaryIO]:
    """The file to read, or standard input for "-". A failure inside the block names the file."""
    try:
        if path != STANDARD_INPUT or not dash_is_piped:
            with path.open("rb") as stream:
                yield stream
        elif sys.stdin is None or sys.stdin.isatty():
            raise RiskPathError("Nothing is piped to standard input. Name a file instead of -.")
        else:
            yield sys.stdin.buffer
    except OSError as error:
        raise file_error("read", path, error) from error


def require_writable(path: Path, *, inputs: Iterable[Path] = ()) -> None:
    """Refuses an input under any name: a link, a detour through `..`, or standard input."""
    try:
        place = path if is_stream(path) else final_place(path)
        if any(_are_one_file(place, _source(given)) for given in inputs):
            raise OSError(0, "it is also an input")
        if place.is_dir():
            raise OSError(0, "it is a folder")
        folder = next(each for each in place.absolute().parents if each.exists())
        if not folder.is_dir():
            raise OSError(0, "part of that path is a file")
        changed = [place] if is_stream(path) else [folder, *filter(Path.exists, [place])]
        if not all(os.access(each, os.W_OK) for each in changed):
            raise OSError(0, "permission denied")
    except OSError as error:
        raise file_error("write", path, error) from error


def require_output_elsewhere(inputs: Iterable[Path]) -> None:
    """Refuses standard output that is redirected into an input."""
    for given in inputs:
        if _are_one_file(sys.stdout, _source(given)):
            name = "standard input" if given == STANDARD_INPUT else f"'{printable(given)}'"
            raise RiskPathError(f"The output is redirected into {name}. Send it to another file.")


def is_stream(path: Path) -> bool:
    """A pipe, a device or our own standard output, which can be added to but not replaced."""
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or _are_one_file(path, sys.stdout)


def final_place(path: Path) -> Path:
    """Where the links lead. Unlike `Path.resolve`, it leaves a loop for the system to refuse."""
    return Path(os.path.realpath(path))


def _source(given: Path) -> Path | IO[Any]:
    return sys.stdin if given == STANDARD_INPUT else given


def _are_one_file(first: Path | IO[Any], second: Path | IO[Any]) -> bool:
    """Ordinary files only: one terminal may well serve for input and output."""
    try:
        one, other = (
            each.stat() if isinstance(each, Path) else os.fstat(each.fileno())
            for each in (first, second)
        )
    except (OSError, ValueError, AttributeError):  # absent, closed, or not the system's
        return False
    return stat.S_ISREG(one.st_mode) and os.path.samestat(one, other)


@contextmanager
def sole_use_of(path: Path) -> Iterator[None]:
    """The lock is on a file beside it, since saving replaces the file itself."""
    from filelock import FileLock

    place = final_place(path)
    lock = FileLock(file := place.with_name(f".{place.name}.lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise file_error("lock", path, error) from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file
            file.unlink()  # filelock notices if the file that it waited for has gone
        lock.release()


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
