"""Compiled kernels on disk, under a digest of everything that they were compiled from.

Numba's own cache watches one file per kernel, by its time or its content. It therefore misses a
change to a callee or an imported constant, and before 0.68 it is lost when a file's time changes.
"""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.misc.appdirs import AppDirs

_HERE = Path(__file__).parent


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One kernel's cache. An entry that cannot be read or written only costs a compilation."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for folder in _folders():
            with suppress(Exception):  # unpickling damaged bytes may raise anything
                checksum, code = self._entry(folder, signature, context.codegen()).load(0)
                if hashlib.sha256(code).digest() == checksum:
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if (folder := writable_folder()) is None or compiled.library.has_dynamic_globals:
            return
        code = serialize.dumps(compiled._reduce())
        with suppress(OSError):
            entry = self._entry(folder, signature, compiled.codegen)
            entry.flush()  # saving reads the index, which may be damaged
            entry.save(0, (hashlib.sha256(code).digest(), code))

    def _entry(self, folder: Path, signature: Any, codegen: Any) -> Any:
        """Each has an index to itself, so that processes cannot overwrite each other's code."""
        parts = _toolchain(), codegen.magic_tuple(), *ingredients((self._kernel, *signature), set())
        digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
        name = f"{self._kernel.__name__.strip('<>_')}-{digest}"
        return caching.IndexDataCacheFile(str(folder), name, digest)


def ingredients(value: Any, seen: set[Any]) -> Iterator[Any]:
    """What Numba builds into machine code when a kernel names the value. No path or time."""
    if isinstance(value, tuple):
        yield type(value).__name__, getattr(value, "_fields", len(value))
        for each in value:
            yield from ingredients(each, seen)
    elif isinstance(value, numba.types.Type):
        held = tuple(value.types) if isinstance(value, numba.types.BaseTuple) else ()
        yield from ingredients((value.name, getattr(value, "instance_class", None), *held), seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.descr, value.shape, value.tobytes()
    elif isinstance(value, type):
        traits = "__module__", "__qualname__", "_fields", "_field_defaults", "__members__"
        yield [getattr(value, trait, None) for trait in traits]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_freevars
        yield from ingredients(value.co_consts, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif callable(value) and isinstance(function := inspect.unwrap(value), FunctionType):
        yield function.__module__, function.__qualname__, getattr(value, "options", None)
        if function not in seen and not str(function.__module__).startswith(("numpy", "numba")):
            seen.add(function)
            yield from ingredients((function.__code__, *_values_named_by(function)), seen)
    else:
        yield value


def _values_named_by(function: FunctionType) -> list[Any]:
    """Its defaults, closure and globals, and the attributes that it reads of our own modules."""
    names, scope = sorted(_names_in(function.__code__)), function.__globals__
    values = [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    values += [scope[name] for name in names if name in scope]
    package = str(function.__module__).partition(".")[0]
    own = [each for each in values if isinstance(each, ModuleType) and _is_in(each, package)]
    return values + [getattr(module, name, None) for module in own for name in names]


def _is_in(module: ModuleType, package: str) -> bool:
    return module.__name__.partition(".")[0] == package


def _names_in(code: CodeType) -> set[str]:
    nested = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*nested)


@cache
def _toolchain() -> tuple[Any, ...]:
    """The libraries' versions, and those of our modules that take part in compiling any kernel."""
    own = _HERE / "jit.py", Path(__file__), *sorted(_HERE.glob("simd/*.py"))
    sources = hashlib.sha256(b"".join(file.read_bytes() for file in own)).digest()
    versions = [each.__version__ for each in (numba, llvmlite, np)]
    return sys.implementation.cache_tag, versions, numba.config.BOUNDSCHECK, sources


def writable_folder() -> Path | None:
    """Where new kernels are kept; None if there is no such place."""
    return next(filter(_is_writable, _folders()), None)


def _folders() -> Iterator[Path]:
    """The cache's folder, which may be read-only; if it is, then the user's own as well."""
    yield (first := Path(numba.config.CACHE_DIR or _HERE / "__pycache__"))
    if not _is_writable(first):
        yield Path(AppDirs("riskpath", appauthor=False).user_cache_dir)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False
