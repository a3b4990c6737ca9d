"""What the IMAP and the SMTP client share: a server's login, and the errors that name a cause."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Self
from urllib.parse import urlsplit

from pydantic import SecretStr

from xiaoman.i18n.markup import one_line
from xiaoman.settings.hosts import ip_literal
from xiaoman.settings.sections.mail import MailSettings
from xiaoman_desktop.extras import install_command
from xiaoman_harness.tools import ToolFailure

PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}
SECONDS = 20


@dataclass(frozen=True)
class MailServer:
    """One mail server, and the owner's login there."""

    host: str
    port: int
    starts_with_tls: bool
    username: str
    password: str = field(repr=False)

    @classmethod
    def _of(cls, settings: MailSettings, url: str | None, password: SecretStr | None) -> Self:
        if not (find_spec("imap_tools") and find_spec("aiosmtplib")):
            raise ToolFailure(f"the mail extra is not installed; run {install_command('mail')}")
        parts, username = urlsplit(url or ""), settings.username or settings.address
        if not (parts.hostname and settings.address and username and password):
            raise ToolFailure("mail needs an address, a server and a password")
        port, is_tls = parts.port or PORTS[parts.scheme], parts.scheme.endswith("s")
        return cls(parts.hostname, port, is_tls, username, password.get_secret_value())

    @classmethod
    def imap(cls, settings: MailSettings) -> Self:
        return cls._of(settings, settings.imap_url, settings.imap_password)

    @classmethod
    def smtp(cls, settings: MailSettings) -> Self:
        return cls._of(settings, settings.smtp_url, settings.smtp_password)

    @property
    def needs_starttls(self) -> bool:
        """Only a bridge on this machine gets the password without TLS."""
        address = ip_literal(self.host)
        return not (self.starts_with_tls or (address and address.is_loopback))

    def _quoted(self, answer: object) -> str:
        """The server's answer on one line, without the password if it repeats that."""
        text = answer.decode(errors="replace") if isinstance(answer, bytes) else str(answer)
        return one_line(text.replace(self.password, "…"), 300)

    def refused_login(self, answer: object) -> ToolFailure:
        return ToolFailure(
            f"{self.host} refused the login. Use an app password or authorisation code, and "
            f"switch IMAP and SMTP on in the mailbox's settings. It said: {self._quoted(answer)}"
        )

    def refused(self, answer: object) -> ToolFailure:
        return ToolFailure(f"{self.host} refused the request: {self._quoted(answer)}")

    def lacks_tls(self) -> ToolFailure:
        return ToolFailure(f"{self.host} offers no TLS on that port, so it gets no password")


async def check(settings: MailSettings) -> None:
    """Logs in to each server, and sends nothing. Raises `ToolFailure`."""
    reading = MailServer.imap(settings)
    from xiaoman.features.mail import imap, smtp

    await imap.run(reading, lambda mailbox: mailbox.open("INBOX"))
    if settings.smtp_url:
        async with smtp.logged_in(MailServer.smtp(settings)):
            pass
