"""Sends a query to a search engine, and parses the results."""

import asyncio
import re
from typing import Any, NamedTuple

from pydantic import SecretStr
from yarl import URL

from xiaoman.features.web.engines import ENGINES, HITS, SearchEngine
from xiaoman.settings.sections.web import EngineName, WebSettings
from xiaoman.workspace.network.address_guard import AddressGuard
from xiaoman.workspace.network.fetch import BadStatus, Fetched, fetch
from xiaoman_harness.tools import ToolFailure

SECONDS = 15
WEB_ADDRESS = re.compile(r"https?://(?:\S| )+")
TITLE_CHARACTERS, SNIPPET_CHARACTERS = 150, 350
# These pages look much the same when they find nothing and when they block a program.
NO_HITS_ON_A_PAGE = (
    "no hits, or it took her for a robot; the owner can set up SearXNG, Tavily or Bocha"
)


class SearchResult(NamedTuple):
    """One page that a search found."""

    title: str
    url: str
    snippet: str

    def __str__(self) -> str:
        title, snippet = _as_text(self.title), _as_text(self.snippet)
        return f"{title[:TITLE_CHARACTERS]}\n{self.url}\n{snippet[:SNIPPET_CHARACTERS]}".strip()


def _as_text(words: str) -> str:
    """On one line, which the policy cannot take for the address of a hit."""
    line = " ".join(words.split())
    return f'"{line}"' if line.startswith("http") else line


async def search(
    guard: AddressGuard, settings: WebSettings, name: EngineName, query: str
) -> list[SearchResult]:
    engine = ENGINES[name]
    secret: SecretStr | None = getattr(settings, f"{name}_key", None)
    key = secret.get_secret_value().strip() if secret else ""
    base = URL(str(getattr(settings, f"{name}_url")))
    url = base if base.path.endswith(f"/{engine.path}") else base / engine.path
    fields = {**engine.fields, engine.query_field: query}
    try:
        answer = await fetch(
            guard.trusting(url),
            url.with_query(fields) if engine.sends == "query" else url,
            form={k: str(v) for k, v in fields.items()} if engine.sends == "form" else None,
            payload=fields if engine.sends == "json" else None,
            key=key,
            seconds=SECONDS,
        )
    except BadStatus as error:
        advice = engine.advice.get(error.status)
        raise ToolFailure(f"{error}: {advice}" if advice else str(error)) from None
    read = _from_json if engine.answers == "json" else _from_html
    hits = await asyncio.to_thread(read, engine, answer)
    return [hit for hit in hits if WEB_ADDRESS.fullmatch(hit.url)][:HITS]


def _from_json(engine: SearchEngine, answer: Fetched) -> list[SearchResult]:
    items = _at(answer.json(), engine.hits)
    if not isinstance(items, list):
        raise ToolFailure("its answer holds no list of results")
    paths = (engine.title, engine.url, engine.snippet)
    return [SearchResult(*(str(_at(item, path) or "") for path in paths)) for item in items]


def _at(node: Any, path: str) -> Any:
    for key in path.split("."):
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _from_html(engine: SearchEngine, answer: Fetched) -> list[SearchResult]:
    from lxml import etree

    page: Any = etree.fromstring(answer.body or b"<p>", etree.HTMLParser(encoding="utf-8"))
    items = [] if page is None else page.xpath(engine.hits)
    if not items:
        raise ToolFailure(NO_HITS_ON_A_PAGE)
    paths = (engine.title, engine.url, engine.snippet)
    return [SearchResult(*(item.xpath(f"string({path})") for path in paths)) for item in items]
