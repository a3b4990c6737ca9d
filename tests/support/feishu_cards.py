"""Feishu's CardKit: cards that exist apart from their message, and can be streamed into."""

import json
from dataclasses import dataclass

from aiohttp import web

from support.peer import Seen

MAX_CARD_BYTES = 30 * 1024
STREAM_SECONDS = 600
CARD_SECONDS = 14 * 86400


class Refusal(Exception):
    def __init__(self, code, message, status=400, headers=None):
        body = {"code": code, "msg": message}
        self.response = web.json_response(body, status=status, headers=headers)


def success(**data):
    return web.json_response({"code": 0, "msg": "success", "data": data})


@dataclass
class Card:
    json: dict
    created_at: float
    sequence: int = 0
    seen: Seen | None = None
    finished: bool = False

    @property
    def elements(self):
        return self.json["body"]["elements"]


class CardKit:
    def __init__(self, now, on_change):
        self.cards = {}
        self._now = now
        self._on_change = on_change

    def routes(self):
        cards = "/open-apis/cardkit/v1/cards"
        return [
            web.post(cards, self._create),
            web.put(cards + "/{card}/elements/{element}/content", self._stream),
            web.patch(cards + "/{card}/settings", self._configure),
            web.put(cards + "/{card}", self._replace),
        ]

    async def _create(self, request):
        card_id = str(7355439197428236291 + len(self.cards))
        self.cards[card_id] = Card(_parsed(await request.json()), self._now())
        return success(card_id=card_id)

    async def _stream(self, request):
        card, body = await self._next_change(request)
        if self._now() - card.created_at > STREAM_SECONDS:
            card.json["config"]["streaming_mode"] = False
        if not card.json["config"].get("streaming_mode"):
            raise Refusal(300309, "streaming mode is closed", status=200)
        name = request.match_info["element"]
        (element,) = (element for element in card.elements if element.get("element_id") == name)
        element["content"] = body["content"]
        self._on_change(card)
        return success()

    async def _configure(self, request):
        card, body = await self._next_change(request)
        card.json["config"] |= json.loads(body["settings"])["config"]
        return success()

    async def _replace(self, request):
        card, body = await self._next_change(request)
        card.json = _parsed(body["card"])
        card.finished = not card.json["config"].get("streaming_mode")
        self._on_change(card)
        return success()

    async def _next_change(self, request):
        card, body = self.cards[request.match_info["card"]], await request.json()
        if self._now() - card.created_at > CARD_SECONDS:
            raise Refusal(200750, "the card entity has expired")
        if body["sequence"] <= card.sequence:
            raise Refusal(300317, "sequence number compare failed", status=200)
        card.sequence = body["sequence"]
        return card, body


def _parsed(given):
    card = json.loads(given["data"])
    if given["type"] != "card_json" or card.get("schema") != "2.0":
        raise Refusal(300303, "only schema 2.0 is supported")
    if len(given["data"].encode()) > MAX_CARD_BYTES:
        raise Refusal(200860, "card content exceeds limit")
    return card
