"""Two ways to send a D-Bus call to another program."""

from typing import Any

from jeepney import DBusErrorResponse
from jeepney.bus import get_bus
from jeepney.io.blocking import prep_socket
from jeepney.wrappers import unwrap_msg

from xiaoman_desktop.senses.hands.tree import Gone, Silent

SECONDS_TO_ANSWER = 3


def ask(connection: Any, message: Any, seconds: float = SECONDS_TO_ANSWER) -> Any:
    try:
        return unwrap_msg(connection.send_and_get_reply(message, timeout=seconds))
    except TimeoutError:
        raise Silent from None
    except DBusErrorResponse:
        raise Gone from None


def send_aside(address: str, message: Any) -> bool:
    """Over a new connection to the program itself. False if it has none that can be reached."""
    try:
        direct = prep_socket(get_bus(address))
    except (OSError, ValueError, RuntimeError):
        return False
    with direct:
        try:
            direct.settimeout(SECONDS_TO_ANSWER)
            direct.sendall(message.serialise(serial=1))
            direct.recv(1)
        except OSError:
            raise Silent from None
    return True
