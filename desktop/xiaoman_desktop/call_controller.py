from concurrent.futures import Future

from PySide6.QtCore import QObject, Signal

from xiaoman_desktop.connection import Address, Frame, ServiceConnection
from xiaoman_desktop.i18n import DesktopError


class CallController(QObject):
    """Starts and ends a voice call for the pet, and reports it in Qt signals."""

    level, state, notice = Signal(float), Signal(str), Signal(str)
    failed = Signal(object)  # the DesktopError

    def __init__(self, connection: ServiceConnection) -> None:
        super().__init__()
        self._connection = connection
        self._call: Future[None] | None = None

    @property
    def is_in_call(self) -> bool:
        return self._call is not None and not self._call.done()

    def toggle(self) -> None:
        if self._call and self.is_in_call:
            self._call.cancel()
        elif address := self._connection.address:
            self._call = self._connection.run(self._run(address))

    async def _run(self, to: Address) -> None:
        from xiaoman_desktop.call.client import run_call

        try:
            await run_call(
                to.url,
                to.token,
                on_level=self.level.emit,
                on_state=self.state.emit,
                on_frame=self._on_frame,
                via="pet",
            )
        except DesktopError as error:
            self.failed.emit(error)
        finally:
            self.level.emit(0)
            self.state.emit("")

    def _on_frame(self, frame: Frame) -> None:
        """What is said in a call reaches the panel as any other message does."""
        if frame["type"] == "notice":
            self.notice.emit(frame["text"])
