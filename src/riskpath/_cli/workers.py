"""The flags that say where the work runs, and where finished work is kept."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from riskpath._cli import terminal
from riskpath._core.errors import RiskPathError

Jobs = Annotated[int, typer.Option(metavar="N", help="Workers; -1 uses every core.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Run on this Dask cluster, such as tcp://HOST:8786."),
]
CacheFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Keep finished fits here, so that a stopped run resumes."),
]


@contextmanager
def working(scheduler: str | None, cache: Path | None = None) -> Iterator[None]:
    """Applies the flags to every job that is run inside the block."""
    from riskpath._engine.cache import caching

    with ExitStack() as stack:
        if scheduler is not None:
            if find_spec("distributed") is None:
                raise RiskPathError('A cluster needs Dask: pip install "dask[distributed]"')
            from riskpath._engine.cluster import using_scheduler

            stack.enter_context(using_scheduler(scheduler))
        warn = partial(terminal.remark, "warning")
        kept = None if cache is None else stack.enter_context(caching(cache, warn))
        yield
    if kept is not None and kept.reused:
        terminal.remark("note", f"Finished jobs reused from the cache: {kept.reused:,}.")
