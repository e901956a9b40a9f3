"""`riskpath warm-up`."""

from riskpath._cli import terminal
from riskpath._core.errors import RiskPathError
from riskpath._core.text import printable


def warm_up(json: terminal.JsonFlag = False) -> None:
    """Compile the numerical kernels now, as when building an image."""
    from riskpath._api.warm_up import JOBS
    from riskpath._numerics.jit import always_compiling
    from riskpath._numerics.kernel_cache import writable_folder

    if (folder := writable_folder()) is None:
        raise RiskPathError(
            "There is nowhere to keep compiled kernels. Set NUMBA_CACHE_DIR to a folder that you "
            "can write to."
        )
    with terminal.progress_bar("Compiling") as progress, always_compiling():
        for done, job in enumerate(JOBS):
            progress(done, len(JOBS))
            job()
    if json:
        print(terminal.to_json({"folder": str(folder)}))
    else:
        print(f"The kernels are compiled for this processor, and kept under {printable(folder)}")
