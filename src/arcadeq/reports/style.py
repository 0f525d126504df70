"""What all figures have in common: their look, and how they become files."""

import contextlib
import io
import warnings
from collections.abc import Iterator

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

INK, FAINT, RULE = "#1c2333", "#5f6883", "#e4e7ef"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and three more.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5b3794", "#8c564b", "#6b7a00")
_DASHES = ("-", "--", ":", "-.")
PNG_DPI = 150


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Figures are made and saved inside this."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()  # a user's matplotlibrc could turn TeX on
        matplotlib.rc("text", color=INK, parse_math=False)  # a run's name may hold dollar signs
        matplotlib.rc("font", size=10)
        matplotlib.rc("svg", fonttype="none", hashsalt="arcadeq")
        matplotlib.rc("axes", edgecolor=RULE, labelcolor=FAINT, grid=True, axisbelow=True, xmargin=0.01)
        matplotlib.rc("axes", titlelocation="left", titlesize=11, titleweight="bold")
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color=RULE)
        for ticks in ("xtick", "ytick"):
            matplotlib.rc(ticks, color=RULE, labelcolor=FAINT, labelsize=9)
        matplotlib.rc("legend", frameon=False, borderaxespad=0)
        yield


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def dashes(number: int) -> str:
    """Solid, until the colours run out."""
    return _DASHES[number // len(_COLOURS) % len(_DASHES)]


def short_numbers() -> EngFormatter:
    """1.5M for 1,500,000."""
    return EngFormatter(sep="")


def shortened(label: str, most: int = 48) -> str:
    return label if len(label) <= most else f"{label[: most // 2 - 1]}…{label[-(most // 2) :]}"


def render(figure: Figure, kind: str) -> bytes:
    """The figure as a `png` or `svg` file."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        if kind == "svg":  # its text is set by the browser, which has more fonts
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, dpi=PNG_DPI, metadata={"Date": None} if kind == "svg" else None)
    return file.getvalue()
