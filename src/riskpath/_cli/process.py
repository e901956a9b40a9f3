"""Savings that are safe only because the command has its process to itself."""

import atexit
import gc
import os
import sys

# LightGBM imports these if it can, for features that we do not use. They take it ten times as long.
_EXTRAS_OF_LIGHTGBM = ("dask", "matplotlib", "pandas", "pyarrow", "sklearn")
# Imports and compilers make millions of lasting objects, which the default has searched for
# cycles over and over.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def tune_process() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nor need they be searched on the way out
    # Numba words, and colours, an error for each signature that it tries and passes over.
    os.environ.setdefault("NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING", "1")
    sys.meta_path.insert(0, _PlainLightGBM())


class _PlainLightGBM:
    """While LightGBM is being imported, and only then, its extras seem not to be installed."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        spec = getattr(sys.modules.get("lightgbm"), "__spec__", None)
        if name in _EXTRAS_OF_LIGHTGBM and getattr(spec, "_initializing", False):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
