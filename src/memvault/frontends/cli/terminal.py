"""Tables, colour and progress bars through rich. Imported only on a terminal, and only if rich is there."""

from __future__ import annotations

from typing import TYPE_CHECKING, TextIO

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from collections.abc import Sequence

_CELL_STYLES = {"hot": "red", "warm": "yellow", "cold": "blue", "active": "green"}


def print_table(columns: Sequence[str], rows: Sequence[Sequence[str]], stream: TextIO) -> None:
    table = Table(box=box.SIMPLE_HEAD, header_style="bold cyan", pad_edge=False, show_edge=False)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        # Text objects, so that rich reads no markup in what users wrote.
        table.add_row(*(Text(cell, style=_CELL_STYLES.get(cell.lower(), "")) for cell in row))
    Console(file=stream).print(table)


class ProgressBar:
    def __init__(self) -> None:
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
        self._progress = Progress(
            *columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._task = self._progress.add_task("")
        self._progress.start()

    def update(self, task: str, done: int, total: int) -> None:
        self._progress.update(self._task, description=task, completed=done, total=total or None)

    def stop(self) -> None:
        self._progress.stop()
