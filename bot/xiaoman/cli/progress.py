from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from xiaoman_harness.messages import Json

VERBS = {"download": "Downloading", "convert": "Converting"}


class ProgressBars:
    """Shows the download and conversion of a model that is used for the first time."""

    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console(stderr=True)
        self._bar: Progress | None = None
        self._step: tuple[str, str, str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def show(self, frame: Json) -> None:
        step = frame["stage"], frame["model"], frame["via"]
        if step != self._step:
            self._stop()
            self._step = step
            if frame["stage"] in VERBS:
                via = frame["via"] and f", from {frame['via']} since the hub cannot be reached"
                self._begin(f"{VERBS[frame['stage']]} {frame['model']}, once{via}")
        if self._bar:
            size = f"{frame['total'] / 1e6:,.0f} MB" if frame["stage"] == "download" else ""
            done, total = frame["done"], frame["total"] or None
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=size)

    def _stop(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _begin(self, title: str) -> None:
        self._console.print(title, style="dim", markup=False, highlight=False)
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self._bar = Progress(*columns, TimeRemainingColumn(), console=self._console, transient=True)
        self._bar.add_task("")
        self._bar.start()
