"""A Bot API server on loopback, with Telegram's limits and error codes."""

import asyncio
import contextlib
import itertools
import json
import re
import time
from xml.etree import ElementTree

from aiohttp import web
from aiohttp.test_utils import TestServer

from support.loopback import hang_up
from support.peer import Peer, Said, Seen, opus_rate
from support.waiting import eventually
from xiaoman_adapters.channel import MediaKind

TOKEN = "7000000001:loopback-token-0123456789abcdefghijk"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Xiaoman", "username": "Xiaoman_Bot"}
TAGS = {"a", "b", "blockquote", "code", "i", "pre", "s", "u"}
GROUP_SENDS_PER_MINUTE = 20
SENDS_PER_SECOND = 30
POSTS = ("sendMessage", "editMessageText", "sendPhoto", "sendDocument", "sendVoice")


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


def too_frequent(seconds=1):
    return Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def shown_text(text, parse_mode="HTML"):
    """What the reader sees, or the refusal that Telegram gives."""
    if parse_mode == "HTML":
        try:
            root = ElementTree.fromstring(f"<b>{text}</b>")
        except ElementTree.ParseError as error:
            raise Refusal(400, f"Bad Request: can't parse entities: {error}") from error
        if unknown := {element.tag for element in root.iter()} - TAGS:
            raise Refusal(400, f"Bad Request: can't parse entities: Unsupported tag {unknown}")
        text = "".join(root.itertext())
    if not text.strip():
        raise Refusal(400, "Bad Request: message text is empty")
    if units(text) > 4096:
        raise Refusal(400, "Bad Request: message is too long")
    return text


class FakeTelegram(Peer):
    name = "telegram"
    owner, stranger, group = "5000000002", "5000000003", "-1004000000001"

    def __init__(self):
        self.token = TOKEN
        self.sent = []
        self.drafts = []
        self.calls = []
        """(method, parameters) of each call."""
        self.refusals = []
        """A `Refusal` for each of the next sends."""
        self.may_refuse = asyncio.Event()
        """Clear it to keep each refusal on its way, as a slow network does."""
        self.may_refuse.set()
        self.updates = []
        """Those not yet confirmed."""
        self.update_ids = itertools.count(900_000)
        self.has_webhook = False
        self.has_drafts = True
        self.removed_topics = set()
        self.files = {}
        self._ids = itertools.count(1)
        self._messages = {}
        self._send_times = []
        self._poll = None
        self._changed = asyncio.Event()

    async def __aenter__(self):
        app = web.Application(client_max_size=50 * 2**20)
        app.router.add_post("/bot{token}/{method}", self._handle)
        app.router.add_get(f"/file/bot{TOKEN}/{{path}}", self._serve_file)
        self._server = TestServer(app)
        await self._server.start_server(shutdown_timeout=0.1)
        self.url = str(self._server.make_url(""))
        return self

    async def __aexit__(self, *_):
        await self._server.close()

    @property
    def env(self):
        settings = {"TOKEN": TOKEN, "OWNER": self.owner, "API_URL": self.url}
        return {f"XIAOMAN_TELEGRAM__{name}": value for name, value in settings.items()}

    def channel(self, store):
        from xiaoman_adapters.telegram import Telegram

        return Telegram(store, token=TOKEN, api_url=self.url)

    async def connect(self, service_url=None):
        await eventually(lambda: self._poll and self._poll.transport, timeout=90)

    async def drop(self):
        poll, self._poll = self._poll, None
        if poll is not None and poll.transport:
            poll.transport.abort()

    async def say(self, text, user=None, group=None, mention=True, media=None, quote=None, **more):
        """`more` are further fields of the message."""
        user = int(user or self.owner)
        words = f"@{BOT['username']} {text}".strip() if group and mention else text
        author = {"id": user, "is_bot": False, "first_name": f"user{user}"}
        message = self._message(int(group or user), author)
        if words:
            message["caption" if media else "text"] = words
            message["caption_entities" if media else "entities"] = _entities(words)
        if media:
            message |= self._media(media)
        if quote:
            message["reply_to_message"] = self._messages[int(quote.message_id)]
        message |= more
        return Said(str(message["message_id"]), text, self.push(message=message))

    def press(self, seen, label, user=None):
        message = self._messages[int(seen.message_id)]
        keys = itertools.chain(*message["reply_markup"]["inline_keyboard"])
        press = {
            "id": str(next(self._ids)),
            "from": {"id": int(user or self.owner), "is_bot": False, "first_name": "presser"},
            "message": message,
            "chat_instance": "1",
            "data": next(key["callback_data"] for key in keys if key["text"] == label),
        }
        self.push(callback_query=press)

    def push(self, **content):
        self.updates.append({"update_id": next(self.update_ids)} | content)
        self._changed.set()
        return content

    async def redeliver(self, said):
        self.push(**said.wire)

    def rate_limit(self, times):
        self.refusals += [too_frequent()] * times

    def _message(self, chat_id, author):
        chat = {"id": chat_id, "type": "private" if chat_id > 0 else "supergroup"}
        number = next(self._ids)
        message = {"message_id": number, "date": int(time.time()), "chat": chat, "from": author}
        self._messages[number] = message
        return message

    def _media(self, media):
        self.files[file_id := f"file{next(self._ids)}"] = media.data
        file = {"file_id": file_id, "file_unique_id": file_id, "file_size": len(media.data)}
        if media.kind is MediaKind.IMAGE:
            small = {"file_id": "small", "file_unique_id": "small", "width": 90, "height": 60}
            return {"photo": [small, file | {"width": 1280, "height": 853}]}
        if media.kind is MediaKind.VOICE:
            return {"voice": file | {"duration": 2, "mime_type": "audio/ogg"}}
        return {"document": file | {"file_name": media.name}}

    async def _serve_file(self, request):
        data = self.files.get(request.match_info["path"])
        return web.Response(status=404 if data is None else 200, body=data)

    async def _handle(self, request):
        method, params = request.match_info["method"], dict(await request.post())
        self.calls.append((method, params))
        if self._lose_send and method in POSTS:
            self._lose_send = False
            return hang_up(request)
        try:
            if request.match_info["token"] != self.token:
                raise Refusal(401, "Unauthorized")
            if method == "getUpdates":
                result = await self._get_updates(request, params)
            else:
                result = self._post(method, params) if method in POSTS else self._do(method, params)
        except Refusal as refusal:
            await self.may_refuse.wait()
            return web.json_response(refusal.body, status=refusal.body["error_code"])
        if self._lose_answer and method in POSTS:
            self._lose_answer = False
            return hang_up(request)
        return web.json_response({"ok": True, "result": result})

    async def _get_updates(self, request, params):
        if self.has_webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        offset = int(params.get("offset", 0))
        self.updates = [update for update in self.updates if update["update_id"] >= offset]
        if int(params.get("timeout", 0)):  # the bot is up only after its first, short poll
            self._poll = request
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(int(params.get("timeout", 0)), 50)):
                    while not self.updates:
                        self._changed.clear()
                        await self._changed.wait()
        except asyncio.CancelledError:  # the bot has gone
            self._poll = None if self._poll is request else self._poll
            raise
        return self.updates[:100]

    def _do(self, method, params):
        match method:
            case "getMe":
                return BOT
            case "deleteWebhook":
                self.has_webhook = False
            case "getChat":
                chat = {"id": int(params["chat_id"]), "type": "supergroup"}
                return chat | {"title": self.group_name}
            case "getChatMember":
                user = {"id": int(params["user_id"]), "is_bot": False, "first_name": "user"}
                status = "creator" if params["user_id"] in self.admins else "member"
                return {"status": status, "user": user, "is_anonymous": False}
            case "getFile":
                file_id = params["file_id"]
                if len(self.files.get(file_id, b"")) > 20 * 2**20:
                    raise Refusal(400, "Bad Request: file is too big")
                return {"file_id": file_id, "file_unique_id": file_id, "file_path": file_id}
            case "sendMessageDraft" if self.has_drafts:
                if int(params["chat_id"]) < 0 or not int(params["draft_id"]):
                    raise Refusal(400, "Bad Request: TEXTDRAFT_PEER_INVALID")
                self.drafts.append(shown_text(params["text"], params.get("parse_mode")))
            case _ if method not in ("sendChatAction", "answerCallbackQuery"):
                raise Refusal(404, "Not Found")
        return True

    def _post(self, method, params):
        chat = params["chat_id"]
        self._count_send(chat)
        if int(params.get("message_thread_id", 0)) in self.removed_topics:
            raise Refusal(400, "Bad Request: message thread not found")
        seen, keyboard = Seen(chat), json.loads(params.get("reply_markup", "{}"))
        keys = list(itertools.chain(*keyboard.get("inline_keyboard", [])))
        if any(not 0 < len(key["callback_data"].encode()) <= 64 for key in keys):
            raise Refusal(400, "Bad Request: BUTTON_DATA_INVALID")
        seen.buttons = tuple(key["text"] for key in keys)
        if attached := params.get("photo") or params.get("document") or params.get("voice"):
            with params[attached.removeprefix("attach://")].file as file:
                seen.file = file.read()
            seen.is_voice = method == "sendVoice" and bool(opus_rate(seen.file))  # else a document
        else:
            seen.text = shown_text(params.get("text", ""), params.get("parse_mode"))
        seen.quotes = str(json.loads(params.get("reply_parameters", "{}")).get("message_id", ""))
        seen.mentions = tuple(re.findall(r'href="tg://user\?id=(\d+)"', params.get("text", "")))
        if method == "editMessageText":
            message = self._edit(seen, params["message_id"])
        else:
            message = self._message(int(chat), BOT)
            seen.message_id = str(message["message_id"])
            self.sent.append(seen)
        message |= {"text": seen.text} | ({"reply_markup": keyboard} if keys else {})
        return message

    def _edit(self, seen, message_id):
        seen.message_id = message_id
        if seen in self.sent:
            raise Refusal(400, "Bad Request: message is not modified")
        for at, earlier in enumerate(self.sent):
            if earlier.message_id == message_id:
                self.sent[at] = seen
                return self._messages[int(message_id)]
        raise Refusal(400, "Bad Request: message to edit not found")

    def _count_send(self, chat):
        if self.refusals:
            raise self.refusals.pop(0)
        now = time.monotonic()
        self._send_times = [(to, at) for to, at in self._send_times if now - at < 60]
        in_chat = sum(to == chat for to, _ in self._send_times)
        if chat.startswith("-") and in_chat >= GROUP_SENDS_PER_MINUTE:
            raise too_frequent(40)
        if sum(now - at < 1 for _, at in self._send_times) >= SENDS_PER_SECOND:
            raise too_frequent()
        self._send_times.append((chat, now))


def _entities(text):
    return [
        {
            "type": "mention" if found[0].startswith("@") else "bot_command",
            "offset": units(text[: found.start()]),
            "length": units(found[0]),
        }
        for found in re.finditer(r"(?<!\w)(?:/\w+(?:@\w+)?|@\w+)", text, re.ASCII)
    ]
