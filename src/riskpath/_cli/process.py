"""What the command may do only because it has its process to itself: savings, and signals."""

import atexit
import gc
import os
import signal
import sys
import threading
from typing import NoReturn

# LightGBM imports these if it can, for features that we do not use. They take it ten times as long.
_EXTRAS_OF_LIGHTGBM = ("dask", "matplotlib", "pandas", "pyarrow", "sklearn")
# Imports and compilers make millions of lasting objects, which the default has searched for
# cycles over and over.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_SECONDS_TO_CLEAN_UP = 5


class Terminated(BaseException):
    """Unwinds the command after a signal, whose number it holds, so that part files go."""


def tune_process() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nor need they be searched on the way out
    # Numba words, and colours, an error for each signature that it tries and passes over.
    os.environ.setdefault("NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING", "1")
    sys.meta_path.insert(0, _PlainLightGBM())
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _terminate)


def _terminate(number: int, frame: object) -> NoReturn:
    signal.signal(number, signal.SIG_DFL)
    # A library's callback may swallow the exception.
    threading.Timer(_SECONDS_TO_CLEAN_UP, end_by_signal, [number]).start()
    raise Terminated(number)


def end_by_signal(number: int) -> NoReturn:
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process ignores that signal


class _PlainLightGBM:
    """While LightGBM is being imported, and only then, its extras seem not to be installed."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        spec = getattr(sys.modules.get("lightgbm"), "__spec__", None)
        if name in _EXTRAS_OF_LIGHTGBM and getattr(spec, "_initializing", False):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
