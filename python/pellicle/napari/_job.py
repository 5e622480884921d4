"""A fit on a thread of its own, so that the viewer stays alive."""

from collections.abc import Callable
from threading import Event, Thread

from qtpy.QtCore import QObject, Signal

from .._result import Result

Progress = Callable[[float], object]


class Cancelled(Exception):
    """The user has ended the fit."""


class Job(QObject):
    """Its signals arrive on Qt's own thread. `ended` carries the result or the exception."""

    progressed = Signal(float)
    ended = Signal(object)

    def __init__(self, fit: Callable[[Progress], Result]) -> None:
        super().__init__()
        self._fit, self._is_cancelled = fit, Event()

    def start(self) -> None:
        Thread(target=self._run, daemon=True).start()

    def cancel(self) -> None:
        self._is_cancelled.set()

    def _report(self, share: float) -> None:
        if self._is_cancelled.is_set():
            raise Cancelled
        self.progressed.emit(share)

    def _run(self) -> None:
        outcome: Result | Exception
        try:
            outcome = self._fit(self._report)
            self._report(1.0)
        except Exception as error:  # noqa: BLE001, since the panel shows whatever went wrong
            outcome = error
        self.ended.emit(outcome)
