"""One process at a time on a file. The system frees the lock of one that is killed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from riskpath._io.destinations import final_place
from riskpath._io.errors import file_error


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
