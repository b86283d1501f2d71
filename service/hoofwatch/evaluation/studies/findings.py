"""What every study hands back: tables, and one plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hoofwatch.errors import InputError
from hoofwatch.evaluation.table import Table

_PANEL_INCHES = (4.2, 3.3)


@dataclass(frozen=True)
class Findings:
    tables: Sequence[Table]
    plot: Figure

    def report(self, plot_file: Path) -> str:
        """Write the plot, and return the text to print."""
        try:
            self.plot.savefig(plot_file, dpi=90)
        except (OSError, ValueError) as error:
            raise InputError(f"{plot_file}: cannot write the plot: {error}") from error
        return "\n\n".join([*(table.markdown() for table in self.tables), f"Plot: {plot_file}"])


def beside(ours: float, published: float | None, decimals: int = 1) -> str:
    """A cell with our figure, and after it in brackets the publication's, if it gives one."""
    return f"{ours:.{decimals}f}" + ("" if published is None else f" ({published:g})")


def panels(titles: Sequence[str], columns: int = 3) -> tuple[Figure, list[Axes]]:
    """A plot with one panel for each title, `columns` to a row."""
    columns = min(columns, len(titles))
    rows = -(-len(titles) // columns)
    width, height = _PANEL_INCHES
    plot = Figure(figsize=(width * columns, height * rows), layout="constrained")
    axes = [plot.add_subplot(rows, columns, number + 1) for number in range(len(titles))]
    for panel, title in zip(axes, titles, strict=True):
        panel.set_title(title, fontsize=10)
        panel.spines[["top", "right"]].set_visible(False)
    return plot, axes
