"""Feishu's open platform, on loopback."""

import asyncio
import itertools
import json
import re
import secrets
import time
from collections import defaultdict

from aiohttp import web

from support.feishu_cards import Card, CardKit, Refusal, success
from support.feishu_socket import LongConnection
from support.loopback import as_read, hang_up, serve
from support.peer import Peer, Said, Seen, opus_rate
from support.waiting import eventually
from xiaoman_adapters.channel import MediaKind

MAX_REQUEST_BYTES = {"text": 150 * 1024, "post": 30 * 1024, "interactive": 30 * 1024}
MAX_UPLOAD_BYTES = {"image": 10 * 2**20, "file": 30 * 2**20}
SENDS_PER_SECOND = 5
UUID_SECONDS = 3600
TOKEN_SECONDS = 7200
CARD_STUB = '{"elements":[[{"tag":"text","text":"Please upgrade"}]]}'
MESSAGES = "/open-apis/im/v1/messages"


class FakeFeishu(Peer):
    """A streamed card is in `drafts` until it has its last text, and then in `sent`."""

    name = "feishu"
    owner = "ou_owner"
    stranger = "ou_stranger"
    group = "oc_group"
    bot = "ou_bot"
    app_id = "cli_a1b2c3"
    prevents_doubles = True

    def __init__(self, now=time.time):
        self.now = now
        self.secret = secrets.token_hex()
        self.names = {self.owner: "Lin", self.stranger: "Wei", self.bot: "Xiaoman"}
        self.groups = {self.group}
        self.sent, self.drafts = [], []
        self.messages = {}
        """By id, as the API returns them."""
        self.mentions_sent = []
        self.link = LongConnection()
        self.cardkit = CardKit(now, self._show_card)
        self.tokens = {}
        self.calls = []
        self.is_published = True
        """A new app has no bot until its first version is published."""
        self.denied = None
        """A part of the paths for which the app has no permission."""
        self.answers_look_ups = asyncio.Event()
        self.answers_look_ups.set()
        self.file_names = {}
        self._files = {}
        self._voices = set()
        self._uuids = {}
        self._sent_at = defaultdict(list)
        self._ids = itertools.count(1)
        self._refusals = 0

    async def __aenter__(self):
        routes = [
            web.post("/callback/ws/endpoint", self._endpoint),
            web.get("/ws/v2", self.link.serve),
            web.post("/open-apis/auth/v3/tenant_access_token/internal", self._grant_token),
            web.get("/open-apis/bot/v3/info", self._bot_info),
            web.get("/open-apis/im/v1/chats/{id}", self._chat_info),
            web.post(MESSAGES, self._send),
            web.post(MESSAGES + "/{id}/reply", self._send),
            web.get(MESSAGES + "/{id}", self._look_up),
            web.delete(MESSAGES + "/{id}", self._withdraw),
            web.get(MESSAGES + "/{id}/resources/{key}", self._download),
            web.post("/open-apis/im/v1/{kind:image|file}s", self._upload),
            *self.cardkit.routes(),
        ]
        self._runner, self.url = await serve(routes, [self._gateway])
        return self

    async def __aexit__(self, *_):
        self.link.drop()
        await self._runner.cleanup()

    @property
    def env(self):
        return {
            "XIAOMAN_FEISHU__APP_ID": self.app_id,
            "XIAOMAN_FEISHU__APP_SECRET": self.secret,
            "XIAOMAN_FEISHU__API_URL": self.url,
            "XIAOMAN_FEISHU__OWNER": self.owner,
        }

    def channel(self, store):
        from xiaoman_adapters.feishu import Feishu

        return Feishu(
            store, app_id=self.app_id, app_secret=self.secret, api_url=self.url, now=self.now
        )

    async def connect(self, service_url=None):
        await eventually(lambda: self.link.is_up)

    def save_events_and_publish(self):
        """In the console, which saves the long connection only while a client holds one."""
        assert self.link.socket is not None, "未检测到应用连接信息"
        self.is_published = True

    async def say(self, text, user=None, group=None, mention=True, media=None, quote=None):
        """Only a picture can share a message with text or a mention."""
        mentioned = [self.bot] if group and mention else []
        kind, content = "text", {"text": "@_user_1 " * len(mentioned) + text}
        if media:
            resource = "image" if media.kind == MediaKind.IMAGE else "file"
            key = self._keep(resource, media.data)
            kind, content = {
                MediaKind.IMAGE: ("image", {"image_key": key}),
                MediaKind.VOICE: ("audio", {"file_key": key, "duration": 1000}),
                MediaKind.FILE: ("file", {"file_key": key, "file_name": media.name}),
            }[media.kind]
            if kind == "image" and (text or mentioned):
                words = [{"tag": "at", "user_id": "@_user_1", "user_name": "Xiaoman"}]
                words = [*words[: len(mentioned)], {"tag": "text", "text": text}]
                kind, content = "post", {"content": [words, [{"tag": "img", "image_key": key}]]}
        parents = {"parent_id": quote.message_id, "root_id": quote.message_id} if quote else {}
        said = await self.push(kind, content, user, group, mentioned, **parents)
        return Said(said.message_id, text, said.wire)

    async def push(self, kind, content, user=None, group=None, mentioned=(), **fields):
        """A message of any type, as on the wire. Of a card, the event has only a placeholder."""
        user = user or self.owner
        message = self._record(kind, content, user, group or f"oc_with_{user}")
        message["mentions"] = [
            {"key": f"@_user_{number}", "id": who, "name": self.names[who]}
            for number, who in enumerate(mentioned, 1)
        ]
        sender_type = fields.pop("sender_type", "user")
        event = {
            "sender": {"sender_id": {"open_id": user}, "sender_type": sender_type},
            "message": {
                **{name: message[name] for name in ("message_id", "chat_id", "create_time")},
                "chat_type": "group" if group else "p2p",
                "message_type": kind,
                "content": CARD_STUB if kind == "interactive" else message["body"]["content"],
                "mentions": [m | {"id": {"open_id": m["id"]}} for m in message["mentions"]],
                **fields,
            },
        }
        await self.emit("im.message.receive_v1", event)
        return Said(message["message_id"], "", event)

    async def emit(self, event_type, event):
        header = {"event_id": secrets.token_hex(16), "event_type": event_type}
        header |= {"create_time": self._timestamp(), "app_id": self.app_id}
        await self.link.push({"schema": "2.0", "header": header, "event": event})

    async def redeliver(self, said):
        await self.emit("im.message.receive_v1", said.wire)  # under a new event id

    async def recall(self, said):
        message = self.messages[said.message_id]
        message |= {"deleted": True, "body": {"content": "This message was recalled"}}
        event = {"message_id": said.message_id, "chat_id": message["chat_id"]}
        await self.emit("im.message.recalled_v1", event | {"recall_time": self._timestamp()})

    async def press(self, seen, label, user=None):
        message = self.messages[seen.message_id]
        elements = json.loads(message["body"]["content"])["body"]["elements"]
        (button,) = (e for e in elements if e["tag"] == "button" and e["text"]["content"] == label)
        event = {
            "operator": {"open_id": user or self.owner},
            "action": {"tag": "button", "value": button["behaviors"][0]["value"]},
            "context": {"open_message_id": seen.message_id, "open_chat_id": message["chat_id"]},
        }
        await self.emit("card.action.trigger", event)

    async def drop(self):
        self.link.drop()

    def rate_limit(self, times):
        self._refusals = times

    @web.middleware
    async def _gateway(self, request, handler):
        self.calls.append(f"{request.method} {request.path}")
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            if request.path.startswith("/open-apis") and "/auth/" not in request.path:
                if self.tokens.get(token, 0) < self.now():
                    raise Refusal(99991663, "Invalid access token for authorization")
                if self.denied and self.denied in request.path:
                    raise Refusal(99991672, "Access denied. One of these scopes is required")
            return await handler(request)
        except Refusal as refusal:
            return refusal.response

    async def _endpoint(self, request):
        if await request.json() != {"AppID": self.app_id, "AppSecret": self.secret}:
            raise Refusal(1000040345, "app_id or app_secret is invalid", status=200)
        return success(**self.link.endpoint(self.url))

    async def _grant_token(self, request):
        if await request.json() != {"app_id": self.app_id, "app_secret": self.secret}:
            raise Refusal(10014, "app secret invalid", status=200)
        self.tokens[token := f"t-{secrets.token_hex()}"] = self.now() + TOKEN_SECONDS
        return web.json_response({"code": 0, "tenant_access_token": token, "expire": TOKEN_SECONDS})

    async def _bot_info(self, _):
        if not self.is_published:
            raise Refusal(11205, "app do not have bot", status=200)
        return web.json_response({"code": 0, "bot": {"open_id": self.bot, "app_name": "Xiaoman"}})

    async def _chat_info(self, _):
        return success(
            name=self.group_name, owner_id="ou_founder", user_manager_id_list=list(self.admins)
        )

    async def _send(self, request):
        body, size = await request.json(), len(await request.read())
        chat, topic = self._receiver(request, body), request.match_info.get("id")
        if self._lose_send:
            self._lose_send = False
            return hang_up(request)
        self._count(chat)
        if len(body.get("uuid", "")) > 50:
            raise Refusal(230001, "invalid uuid")
        if size > MAX_REQUEST_BYTES.get(body["msg_type"], 1024):
            raise Refusal(230025, "The length of the message content reaches its limit")
        first_at, message = self._uuids.get(body.get("uuid"), (0, None))
        if not message or self.now() - first_at > UUID_SECONDS:
            message = self._show(chat, body["msg_type"], json.loads(body["content"]), topic)
            message["root_id"] = topic
            self._uuids[body.get("uuid") or object()] = self.now(), message
        if self._lose_answer:
            self._lose_answer = False
            return hang_up(request)
        return success(**message)

    def _receiver(self, request, body):
        if "id" in request.match_info:
            if request.match_info["id"] not in self.messages:
                raise Refusal(230011, "The message was withdrawn")
            return self.messages[request.match_info["id"]]["chat_id"]
        chat, by_chat_id = body["receive_id"], request.query["receive_id_type"] == "chat_id"
        if by_chat_id and chat not in self.groups:
            raise Refusal(230002, "Bot/User can NOT be out of the chat")
        if not by_chat_id and chat not in self.names:
            raise Refusal(230013, "Bot has NO availability to this user")
        return chat

    def _count(self, chat):
        recent = [at for at in self._sent_at[chat] if self.now() - at < 1]
        if self._refusals or len(recent) >= SENDS_PER_SECOND:
            self._refusals = max(0, self._refusals - 1)
            reset = {"x-ogw-ratelimit-reset": "1"}
            raise Refusal(99991400, "request trigger frequency limit", 429, reset)
        self._sent_at[chat] = [*recent, self.now()]

    def _show(self, chat, kind, content, quotes=None):
        card = None
        if content.get("type") == "card":
            card = self.cardkit.cards[content["data"]["card_id"]]
            if card.seen:
                raise Refusal(230099, "Failed to create card content: the card was already sent")
        elif kind == "interactive":
            card = Card(content, self.now(), finished=True)
        chat_id = chat if chat in self.groups else f"oc_with_{chat}"
        message = self._record(kind, content, self.bot, chat_id)
        seen = Seen(chat, message_id=message["message_id"], quotes=quotes or "")
        if card:
            card.seen = seen
            self.drafts.append(seen)
            self._show_card(card)
            return message
        if kind == "post":
            rows = content["zh_cn"]["content"]
            markdown = "\n".join(node["text"] for row in rows for node in row)
            seen.mentions = tuple(re.findall(r'<at user_id="(\w+)">', markdown))
            seen.text = self._read(markdown)
        elif kind == "audio":
            if content["file_key"] not in self._voices:
                raise Refusal(230055, "The type of file upload does not match the type of message")
            seen.file, seen.is_voice = self._files["file", content["file_key"]], True
        else:
            seen.file = self._files[kind, content[f"{kind}_key"]]
        self.sent.append(seen)
        return message

    def _show_card(self, card):
        if not (seen := card.seen):
            return
        texts = [element["content"] for element in card.elements if element["tag"] == "markdown"]
        seen.text = self._read("\n\n".join(texts))
        seen.buttons = tuple(e["text"]["content"] for e in card.elements if e["tag"] == "button")
        self.messages[seen.message_id]["body"] = {"content": json.dumps(card.json)}
        if card.finished and seen in self.drafts:
            self.drafts.remove(seen)
            self.sent.append(seen)

    def _read(self, markdown):
        self.mentions_sent += re.findall(r"<at\s[^>]*>", markdown)
        return as_read(markdown)

    def _record(self, kind, content, sender, chat_id):
        who = {"id": self.app_id, "sender_type": "app"} if sender == self.bot else {"id": sender}
        message_id = f"om_{next(self._ids):032x}"
        self.messages[message_id] = {
            "message_id": message_id,
            "chat_id": chat_id,
            "msg_type": kind,
            "create_time": self._timestamp(),
            "sender": {"sender_type": "user", "sender_name": self.names.get(sender)} | who,
            "body": {"content": content if isinstance(content, str) else json.dumps(content)},
        }
        return self.messages[message_id]

    async def _look_up(self, request):
        await self.answers_look_ups.wait()
        wanted = request.match_info["id"]
        if wanted not in self.messages:
            raise Refusal(230001, "invalid message id")
        forwarded = [m for m in self.messages.values() if m.get("upper_message_id") == wanted]
        items = json.loads(json.dumps([self.messages[wanted], *forwarded]))
        for item in items:
            if request.query.get("with_sender_name") != "true":
                del item["sender"]["sender_name"]
            if item["msg_type"] == "interactive" and "card_msg_content_type" not in request.query:
                item["body"]["content"] = CARD_STUB
        return success(items=items)

    async def _withdraw(self, request):
        for shown in (self.drafts, self.sent):
            shown[:] = [seen for seen in shown if seen.message_id != request.match_info["id"]]
        return success()

    async def _download(self, request):
        key = request.match_info["key"]
        data = self._files.get((request.query["type"], key))
        if data is None or key not in self.messages[request.match_info["id"]]["body"]["content"]:
            raise Refusal(234003, "File not in msg")
        return web.Response(body=data, headers={"Content-Disposition": "attachment"})

    async def _upload(self, request):
        kind, form = request.match_info["kind"], await request.post()
        with form[kind].file as file:
            data = file.read()
        if form[f"{kind}_type"] not in ("message", "stream", "opus") or not data:
            raise Refusal(234001, "Invalid request param")
        if len(data) > MAX_UPLOAD_BYTES[kind]:
            raise Refusal(234006, "The file size exceed the max value")
        key = self._keep(kind, data, form.get("file_name", ""))
        if form[f"{kind}_type"] == "opus" and opus_rate(data) == 16_000 and int(form["duration"]):
            self._voices.add(key)
        return success(**{f"{kind}_key": key})

    def _keep(self, kind, data, name=""):
        key = f"{kind}_v3_{secrets.token_hex(8)}"
        self._files[kind, key], self.file_names[key] = data, name
        return key

    def _timestamp(self):
        return str(int(self.now() * 1000))
