import errno
import os
import pkgutil
import sys
from importlib import import_module
from typing import NamedTuple

import numba
import pytest
from numba.core import caching

import riskpath
from riskpath._numerics import jit, kernel_cache

SOURCES = {
    "__init__": "",
    "constants": "import numpy as np\nSCALE = 2\nSHIFT = 30\nTABLE = np.array([400])",
    "callee": "from riskpath._numerics.jit import kernel\n@kernel\ndef add(x): return x + 5000",
    "caller": (
        "from riskpath._numerics.jit import kernel\n"
        "from toy import constants\n"
        "from toy.callee import add\n"
        "from toy.constants import SCALE, TABLE\n"
        "@kernel\n"
        "def run(x): return add(SCALE * x) + constants.SHIFT + TABLE[0]"
    ),
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    return tmp_path / "cache"


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Imports the toy package anew from a new folder. Gives its answer, and whether it compiled."""

    def run(before="", after=""):
        folder = tmp_path_factory.mktemp("site") / "toy"
        folder.mkdir()
        for name, source in SOURCES.items():
            (folder / f"{name}.py").write_text(source.replace(before, after))
        monkeypatch.syspath_prepend(folder.parent)
        compiled = []
        with jit.on_first_compile(lambda: compiled.append(True)):
            answer = import_module("toy.caller").run(1)
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        return answer, bool(compiled)

    return run


def test_the_same_code_is_reused_from_another_path_and_time(install):
    assert install() == (5432, True)
    assert install("SCALE = 2", "UNUSED = 1\nSCALE = 2") == (5432, False)


@pytest.mark.parametrize(
    ("before", "after", "answer"),
    [("5000", "6000", 6432), ("400", "500", 5532), ("30", "40", 5442), ("= 2", "= 3", 5433)],
)
def test_a_change_to_a_callee_or_a_constant_in_another_file_is_seen(install, before, after, answer):
    install()
    assert install(before, after) == (answer, True)


def test_a_change_to_the_compiling_machinery_is_seen(install, monkeypatch):
    install()
    monkeypatch.setattr(kernel_cache, "_toolchain", lambda: "another")
    assert install() == (5432, True)


def test_the_fields_of_an_argument_are_part_of_the_key():
    def key(*fields):
        pair = NamedTuple("Pair", [(field, int) for field in fields])
        return list(kernel_cache.ingredients(numba.typeof(pair(1, 2)), set()))

    assert key("a", "b") == key("a", "b") != key("b", "a")


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-40] + bytes(9) + b[-31:]],
    ids=["emptied", "cut", "overwritten"],
)
def test_a_damaged_entry_is_compiled_again_and_mended(install, cache, ending, damage):
    install()
    (file,) = cache.glob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert [install(), install()] == [(5432, True), (5432, False)]


def test_a_full_disk_only_costs_time(install, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", refuse)
    assert [install(), install()] == [(5432, True)] * 2


def test_a_cache_that_cannot_be_written_to_is_still_read(install, monkeypatch):
    install()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert kernel_cache.writable_folder() is None
    assert [install(), install("5000", "6000")] == [(5432, False), (6432, True)]


def test_no_kernel_has_a_key_that_differs_between_processes():
    kernels = [
        value
        for module in pkgutil.walk_packages(riskpath.__path__, "riskpath.")
        if not module.name.endswith("__main__")
        for value in vars(import_module(module.name)).values()
        if isinstance(value, jit._Kernel)
    ]
    assert len(kernels) > 50
    for each in kernels:
        parts = list(kernel_cache.ingredients(each, set()))
        assert " at 0x" not in repr(parts) and riskpath.__path__[0] not in repr(parts), each
        assert not any(isinstance(part, set | frozenset) for part in parts), each
