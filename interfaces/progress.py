"""Progress bars for what the service does by itself: downloading, scanning, embedding."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn

# Each is a field of `status` that holds `done` and `total` while the work goes on.
_WORK = {
    "download": ("Downloading the model", 1_000_000, "MB"),
    "scan": ("Reading files", 1, "files"),
    "embedding": ("Embedding", 1, "memories"),
}


class ProgressBars(Progress):
    """One bar for each kind of work that a status reports."""

    def __init__(self, console: Console) -> None:
        columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[count]}")
        super().__init__(*columns, console=console, transient=True, auto_refresh=False)
        self._shown: dict[str, TaskID] = {}

    def show(self, status: Mapping[str, Any]) -> None:
        for name, (label, scale, unit) in _WORK.items():
            if work := status.get(name):
                done, total = work["done"] // scale, (work["total"] or 0) // scale
                if name not in self._shown:
                    self._shown[name] = self.add_task(label, count="")
                count = f"{done:,} of {total:,} {unit}" if total else f"{done:,} {unit}"
                self.update(self._shown[name], completed=done, total=total or None, count=count)
            elif name in self._shown:
                self.remove_task(self._shown.pop(name))
        self.refresh()
