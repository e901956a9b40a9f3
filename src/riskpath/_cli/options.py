"""Arguments and flags that several commands share."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from riskpath._cli.terminal import remark
from riskpath._core.errors import RiskPathError
from riskpath._core.text import listed, quoted
from riskpath._io.destinations import require_writable
from riskpath._io.writing import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Value = TypeVar("_Value")

TableFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="CSV or other text, Excel, Parquet or ARFF; - for standard input."
    ),
]
Target = Annotated[str, typer.Option(metavar="COL", help="The column to predict.")]
Confidence = Annotated[
    float, typer.Option(metavar="P", help="The probability with which the bound holds.")
]
Attempts = Annotated[
    int, typer.Option(metavar="N", help="How many runs you plan to choose among by their bounds.")
]
Group = Annotated[
    str | None,
    typer.Option(
        metavar="COL", help="Rows with the same value here belong to one patient or the like."
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", help="Seeds every random choice.")]
Cost = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TRUE[:PREDICTED]=X",
        help="What a kind of mistake costs, such as fraud=20; others cost 1. Repeatable.",
    ),
]
Truth = Annotated[str, typer.Option(metavar="COL", help="The column of true answers.")]
Cap = Annotated[
    float | None,
    typer.Option(metavar="X", help="For numbers: the most that one miss can count for."),
]
Positive = Annotated[
    str | None,
    typer.Option(metavar="CLASS", help="The class that recall, precision and F1 are about."),
]
Weight = Annotated[str | None, typer.Option(metavar="COL", help="How much each row counts.")]
Claim = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Bound this metric too, such as recall or auc. Repeatable."),
]
By = Annotated[
    list[str] | None, typer.Option(metavar="COL", help="Repeat the claims within each value here.")
]
Require = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TEXT",
        help='Set a threshold or a width that proves this: "recall>=0.9", or the like with '
        "precision>=, specificity>=, coverage>= or answered-error<=.",
    ),
]

_SUFFIXES = (".png", ".svg", ".pdf")
_SLIDE_DPI = 200

BoundsPlot = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Draw the bounds against the rows: .png, .svg or .pdf."),
]
GrowthPlot = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Draw the growth against Sauer's bound: .png, .svg or .pdf."),
]


def subgroup_column(given: list[str] | None) -> str | None:
    if given and len(given) > 1:
        raise RiskPathError("--by takes one column. To cross several, join them into one.")
    return given[0] if given else None


def only_one(flag: str, given: list[_Value] | None) -> _Value | None:
    """A certificate must not quietly be about the last of several models."""
    if given and len(set(given)) > 1:
        raise RiskPathError(
            f"{flag} names {listed(given)}, but a certificate is about one model. Use "
            f"riskpath compare, or certify each with --attempts {len(given)}."
        )
    return given[0] if given else None


def stated_costs(flags: list[str] | None) -> dict[str, float] | None:
    costs: dict[str, float] = {}
    for flag in flags or ():
        mistake, _, number = flag.rpartition("=")
        try:
            cost = float(number if mistake else "")
        except ValueError:
            raise RiskPathError(
                "--cost takes TRUE=X or TRUE:PREDICTED=X, such as fraud=20 or ill:well=2.5, "
                f"not {quoted(flag)}."
            ) from None
        if mistake in costs:
            raise RiskPathError(f"--cost gives {quoted(mistake)} twice.")
        costs[mistake] = cost
    return costs or None


def require_plot_file(file: Path | None, *, inputs: Iterable[Path] = ()) -> None:
    if file is None:
        return
    require_writable(file, inputs=inputs)
    if file.suffix.lower() not in _SUFFIXES:
        raise RiskPathError(f"--plot must end in .png, .svg or .pdf, unlike {quoted(file.name)}.")


def save_plot(figure: "Figure", file: Path) -> None:
    figure.savefig(image := io.BytesIO(), format=file.suffix[1:].lower(), dpi=_SLIDE_DPI)
    write_atomically({file: image.getvalue()})
    remark("saved", f"the plot in {file}")
