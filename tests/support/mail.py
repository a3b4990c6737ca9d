"""Dovecot, Radicale and an SMTP server on loopback. Each test has an account of its own."""

import asyncio
import atexit
import contextlib
import getpass
import grp
import imaplib
import itertools
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from email import message_from_bytes, policy
from functools import cache
from pathlib import Path

import httpx
import pytest
from aiohttp import web
from aiosmtpd.smtp import SMTP, AuthResult

from support.loopback import serve
from support.service import free_port

PASSWORD = "k7qzw2mxv9tbr4hd"
USERS = [f"lin{number}@example.com" for number in range(200)]
DOVECOT, DEBIAN_PYTHON = "/usr/sbin/dovecot", "/usr/bin/python3"
DOVECOT_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{certificate}
ssl_key = <{certificate}
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
auth_failure_delay = 0
mail_location = maildir:{folder}/mail/%n
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group}
}}
namespace inbox {{
  inbox = yes
  mailbox 已发送 {{
    auto = create
  }}
  mailbox Entwürfe {{
    auto = create
    special_use = \\Drafts
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain}
  }}
  inet_listener imaps {{
    port = {tls}
  }}
}}
"""
next_user = iter(USERS).__next__


@cache
def _folder():
    """Not pytest's: Dovecot's own user must reach it, and a socket's path must be short."""
    folder = Path(tempfile.mkdtemp(prefix="xiaoman-"))
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def certificate():
    """With its key. It is for `localhost` only, and trusted where SSL_CERT_FILE names it."""
    file = _folder() / "localhost.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*command.split(), *names, "-keyout", file, "-out", file], capture_output=True)
    return file


def _serve(command, port):
    """Until the tests end."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(lambda: (process.terminate(), process.wait()))
    while True:
        assert process.poll() is None, f"{command} has exited"
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)


@cache
def dovecot():
    """Its plain port, and its TLS port."""
    if not Path("/usr/lib/dovecot/imap").exists():
        pytest.skip("needs Dovecot")
    folder, plain, tls = _folder(), free_port(), free_port()
    own = getpass.getuser(), grp.getgrgid(os.getgid()).gr_name
    user, group = own if os.getuid() else ("dovecot", "dovecot")  # it reads no mail as root
    (folder / "mail").mkdir()
    shutil.chown(folder / "mail", user, group)
    values = {"folder": folder, "user": user, "group": group, "plain": plain, "tls": tls}
    config = DOVECOT_CONFIG.format(certificate=certificate(), password=PASSWORD, **values)
    (folder / "dovecot.conf").write_text(config, encoding="utf-8")
    _serve([DOVECOT, "-F", "-c", folder / "dovecot.conf"], plain)
    return plain, tls


@cache
def radicale():
    if not Path("/usr/lib/python3/dist-packages/radicale").exists():
        pytest.skip("needs Radicale")
    folder, port = _folder(), free_port()
    (folder / "users").write_text("".join(f"{user}:{PASSWORD}\n" for user in USERS))
    (folder / "radicale.conf").write_text(
        f"[server]\nhosts = 127.0.0.1:{port}\n"
        f"[auth]\ntype = htpasswd\nhtpasswd_filename = {folder}/users\n"
        "htpasswd_encryption = plain\ndelay = 0\n"
        f"[storage]\nfilesystem_folder = {folder}/calendars\n"
    )
    _serve([DEBIAN_PYTHON, "-I", "-m", "radicale", "--config", folder / "radicale.conf"], port)
    return f"http://127.0.0.1:{port}/"


class MailAccount:
    """A mailbox on Dovecot, and an SMTP server that keeps what it is given in `sent`."""

    def __init__(self):
        self.address, (self.plain_port, self.tls_port) = next_user(), dovecot()
        self.sent, self.unknown, self.holds = [], set(), None
        """`holds` is an event that the server waits for before it confirms a mail."""
        self.hangs_up = False

    async def __aenter__(self):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(certificate())
        options = {"hostname": "mail", "authenticator": self._log_in, "auth_required": True}
        self._smtp = await asyncio.get_running_loop().create_server(
            lambda: SMTP(self, tls_context=tls, require_starttls=True, **options), "127.0.0.1", 0
        )
        self.smtp_port = self._smtp.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._smtp.close()

    @property
    def settings(self):
        return {
            "address": self.address,
            "sender_name": "林小雨",
            "imap_url": f"imaps://localhost:{self.tls_port}",
            "imap_password": PASSWORD,
            "smtp_url": f"smtp://localhost:{self.smtp_port}",
            "smtp_password": PASSWORD,
        }

    def receives(self, *mails, flags=None):
        with self._imap() as imap:
            for mail in mails:
                imap.append("INBOX", flags, None, mail.encode() if isinstance(mail, str) else mail)

    def holds_in(self, folder):
        """Each mail there, with whether it has been read."""
        with self._imap() as imap:
            imap.select(folder, readonly=True)
            items = imap.uid("FETCH", "1:*", "(FLAGS BODY.PEEK[])")[1]
        return [(_parsed(x[1]), b"\\Seen" in x[0]) for x in items if isinstance(x, tuple)]

    def _imap(self):
        imap = imaplib.IMAP4("127.0.0.1", self.plain_port)
        imap.login(self.address, PASSWORD)
        return imap

    def _log_in(self, _server, _session, _envelope, _mechanism, given):
        is_known = (given.login.decode(), given.password.decode()) == (self.address, PASSWORD)
        return AuthResult(success=is_known, handled=False)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, _session, envelope):
        self.sent.append((envelope.rcpt_tos, _parsed(envelope.content)))
        if self.hangs_up:
            server.transport.abort()
        if self.holds:
            await self.holds.wait()
        return "250 OK"


def _parsed(data):
    return message_from_bytes(data, policy=policy.default)


@contextlib.asynccontextmanager
async def demanding_id(port):
    """A port in front of Dovecot's: no folder before ID, as at 163, and no text search."""

    async def relay(reader, writer):
        from_dovecot, to_dovecot = await asyncio.open_connection("127.0.0.1", port)

        async def answers():
            while data := await from_dovecot.read(65536):
                writer.write(data)

        answering, has_id = asyncio.create_task(answers()), False
        while line := await reader.readline():
            tag, verb, *_ = line.split()
            has_id |= verb == b"ID"
            if verb in (b"SELECT", b"EXAMINE") and not has_id:
                writer.write(tag + b" NO SELECT Unsafe Login. Please contact us for help\r\n")
            elif b" TEXT " in line:
                writer.write(tag + b" BAD Parse command error\r\n")
            else:
                to_dovecot.write(line)
        answering.cancel()
        to_dovecot.close()
        writer.close()

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]


class CalendarAccount:
    """An account on Radicale, with the calendar `Home`."""

    def __init__(self):
        self.url, self.user, self._numbers = radicale(), next_user(), itertools.count()
        self.settings = {"url": self.url, "username": self.user, "password": PASSWORD}
        self.add_calendar("Home")

    def add_calendar(self, name):
        self._request(
            "MKCALENDAR",
            f"{name}/",
            '<C:mkcalendar xmlns:D="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"><D:set><D:prop>'
            f"<D:displayname>{name}</D:displayname></D:prop></D:set></C:mkcalendar>",
        )

    def has(self, lines, calendar="Home", uid=None):
        uid = uid or f"event{next(self._numbers)}"
        event = f"BEGIN:VEVENT\nUID:{uid}\nDTSTAMP:20260101T000000Z\n{lines}\nEND:VEVENT"
        text = f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{event}\nEND:VCALENDAR\n"
        self._request("PUT", f"{calendar}/{uid}.ics", text)

    def text(self, calendar="Home"):
        return self._request("GET", f"{calendar}/").replace("\r\n ", "")

    def _request(self, method, path, body=""):
        url, login = f"{self.url}{self.user}/{path}", (self.user, PASSWORD)
        answer = httpx.request(method, url, content=body, auth=login, trust_env=False, verify=False)
        return answer.raise_for_status().text


@pytest.fixture
async def mailbox(monkeypatch):
    async with MailAccount() as account:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate()))
        yield account


@pytest.fixture
def caldav():
    return CalendarAccount()


@pytest.fixture
async def failing(caldav):
    """Puts a relay before Radicale. An entry such as `["Team", "REPORT"] = 500` makes it fail."""
    statuses = {}

    async def relay(request):
        if status := statuses.get((request.path.strip("/").rpartition("/")[2], request.method)):
            return web.Response(status=status)
        answer = await http.request(
            request.method, request.path_qs, headers=request.headers, content=await request.read()
        )
        kept = ("content-type", "www-authenticate", "etag")
        headers = {name: answer.headers[name] for name in kept if name in answer.headers}
        return web.Response(status=answer.status_code, headers=headers, body=answer.content)

    async with httpx.AsyncClient(base_url=caldav.url, trust_env=False, verify=False) as http:
        runner, url = await serve([web.route("*", "/{path:.*}", relay)])
        caldav.settings["url"] = f"{url}/"
        yield statuses
        await runner.cleanup()


def variables(section, settings):
    """For `her.start`."""
    return {f"{section}__{name}": value for name, value in settings.items()}
