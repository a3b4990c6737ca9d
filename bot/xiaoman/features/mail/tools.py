"""The mail tools. The clients are imported at the first call, since they are an extra."""

import asyncio
import uuid
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from xiaoman.component import component
from xiaoman.features.mail.account import MailServer
from xiaoman.features.mail.outgoing import OutgoingMail, bare_addresses
from xiaoman.i18n import Language, say
from xiaoman.settings import Settings
from xiaoman.settings.sections.mail import MAIL_ADDRESS
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.permissions.decision import DeniedByRule, check_file_rules, decide_for
from xiaoman_harness.clock import Clock
from xiaoman_harness.policy import Intent, Risk, Verdict
from xiaoman_harness.tools import Effect, ToolFailure, WithReceipt, tool

if TYPE_CHECKING:
    from xiaoman.features.mail.reading import MailReader

MOST_RECIPIENTS, LONGEST_SUBJECT, FILES_MEGABYTES = 50, 300, 20
SECONDS_FOR_THE_COPY = 60
SAVES_A_COPY_ITSELF = ("smtp.gmail.com",)

Texts = tuple[str, ...]


@component
class MailTools:
    """What the mail tools work with in one turn."""

    settings: Settings
    workspace: Workspace
    clock: Clock
    language: Language

    @property
    def imap(self) -> MailServer:
        return MailServer.imap(self.settings.mail)

    @property
    def reader(self) -> "MailReader":
        server = self.imap  # first, since it names a missing extra
        from xiaoman.features.mail.reading import MailReader

        return MailReader(server, self.settings.timezone)

    async def compose(
        self, body: str, answers: str, to: Texts, subject: str, cc: Texts, files: Texts
    ) -> OutgoingMail:
        account, thread = self.settings.mail, []
        if answers:
            first = await self.reader.headers(answers)
            to = to or tuple(filter(MAIL_ADDRESS.fullmatch, first["reply_addresses"]))
            topic, thread = first["headers"].get("Subject", ""), first["thread"]
            prefix = "" if topic.lower().startswith(("re:", "回复")) else "Re: "
            subject = subject or (prefix + topic)[:LONGEST_SUBJECT]
        if not (to and 0 < len(subject.strip()) <= LONGEST_SUBJECT):
            raise ToolFailure(f"give `to`, and a subject of at most {LONGEST_SUBJECT} characters")
        if len(to) + len(cc) > MOST_RECIPIENTS:
            raise ToolFailure(f"a mail has at most {MOST_RECIPIENTS} recipients")
        return OutgoingMail(
            account.address or "",
            account.sender_name,
            bare_addresses(to),
            bare_addresses(cc),
            " ".join(subject.split()),
            body,
            await asyncio.to_thread(self._read_files, files),
            thread,
        )

    def file_warning(self, mail: OutgoingMail) -> str:
        """A rule that asks before `read_file` reads a file asks here too."""
        rules = self.settings.permissions
        names = [x for x in mail.files if check_file_rules(rules, "read_file", x) is Verdict.ASK]
        return say(self.language, "documents.guarded", names=", ".join(names)) if names else ""

    async def encode(self, mail: OutgoingMail) -> tuple[str, bytes]:
        """Its message id, and its bytes."""
        message_id = f"<{uuid.uuid4()}@{mail.sender.rpartition('@')[2]}>"
        now = self.clock.now().astimezone(self.settings.timezone)
        return message_id, await asyncio.to_thread(mail.as_bytes, message_id, now)

    def _read_files(self, paths: Texts) -> dict[str, bytes]:
        files = {}
        for path in paths:
            name = self.workspace.name(self.workspace.readable(path))
            files[name] = self.workspace.read(path, FILES_MEGABYTES)
            if sum(map(len, files.values())) > FILES_MEGABYTES * 2**20:
                raise ToolFailure(f"the files are over the limit of {FILES_MEGABYTES} MB")
        return files


async def _reading(_: MailTools, **_arguments: object) -> Intent:
    return Intent(Risk.FETCH, chosen_service=True)


@tool(effect=Effect.READ, family="mail", intent=_reading, foreign=True, parallel=True)
async def find_mail(
    tools: MailTools,
    words: str = "",
    unread: bool = False,
    since: date | None = None,
    folder: str = "INBOX",
    skip: Annotated[int, Field(ge=0)] = 0,
) -> str:
    """List the owner's newest mail, each with its start (… if cut). words: all must occur, in any
    header or the text; no operators. folder: INBOX, sent, drafts or a name."""
    found = await tools.reader.find(words.split(), unread, since, folder or "INBOX", skip)
    account = tools.settings.mail  # so that she knows how to sign, and which address is theirs
    return f"The mailbox of {account.sender_name or 'the owner'} <{account.address}>: {found}"


@tool(effect=Effect.READ, family="mail", intent=_reading, foreign=True, parallel=True, timeout=180)
async def read_mail(tools: MailTools, id: str) -> str:
    """Read a whole mail, and get paths for its attachments."""
    return await tools.reader.read(id, tools.settings.home.media)


async def _drafting(tools: MailTools, **arguments: Any) -> Intent:
    mail = await tools.compose(**arguments)
    target, shown = ", ".join(mail.recipients), mail.shown(tools.language)
    return Intent(Risk.WRITE, target, shown, tools.file_warning(mail), routine=True)


@tool(effect=Effect.ONCE, family="mail", intent=_drafting, timeout=180)
async def draft_mail(
    tools: MailTools,
    body: str,
    answers: str = "",
    to: Texts = (),
    subject: str = "",
    cc: Texts = (),
    files: Texts = (),
) -> str:
    """Save a mail in the owner's Drafts folder, unsent. answers: the id of the mail that it
    replies to, which gives `to` and `subject`. files: paths to attach."""
    mail, server = await tools.compose(body, answers, to, subject, cc, files), tools.imap
    from xiaoman.features.mail import imap

    _, data = await tools.encode(mail)
    await imap.run(server, lambda box: box.add_draft(data))
    receipt = say(tools.language, "mail.drafted", to=", ".join(mail.recipients))
    return WithReceipt("Saved in Drafts, and not sent.", receipt)


async def _sending(tools: MailTools, **arguments: Any) -> Intent:
    mail, rules = await tools.compose(**arguments), tools.settings.permissions
    target, warnings = ", ".join(mail.recipients), [tools.file_warning(mail)]
    if len(mail.recipients) > 1:  # a rule's pattern is meant for one address
        for each in mail.recipients:
            ruling = decide_for(rules, "send_mail", "mail", Intent(Risk.READ, each))
            if ruling.verdict is Verdict.DENY:
                raise DeniedByRule(each)
        warnings.append(say(tools.language, "mail.several", count=len(mail.recipients)))
    warning = " ".join(filter(None, warnings))
    return Intent(Risk.OUTWARD, target, mail.shown(tools.language), warning, scope=target)


@tool(effect=Effect.ONCE, family="mail", intent=_sending, timeout=400)
async def send_mail(
    tools: MailTools,
    body: str,
    answers: str = "",
    to: Texts = (),
    subject: str = "",
    cc: Texts = (),
    files: Texts = (),
) -> str:
    """Send a plain-text mail as the owner, who is first shown it for approval. Arguments as in
    draft_mail."""
    mail = await tools.compose(body, answers, to, subject, cc, files)
    server = MailServer.smtp(tools.settings.mail)
    from xiaoman.features.mail import imap, smtp

    message_id, data = await tools.encode(mail)
    await smtp.send(server, mail.sender, mail.recipients, data)
    try:
        if server.host not in SAVES_A_COPY_ITSELF:
            async with asyncio.timeout(SECONDS_FOR_THE_COPY):
                await imap.run(tools.imap, lambda box: box.add_sent(data, message_id))
    except (ToolFailure, TimeoutError):
        return "Sent, but no copy could be put in the Sent folder. Do not send it again."
    return "Sent."
