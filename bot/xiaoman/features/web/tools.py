"""The tools `web_search` and `read_page`."""

from itertools import accumulate

from xiaoman.component import component
from xiaoman.features.web.searching import SearchResult, search
from xiaoman.i18n import Language, language_of
from xiaoman.process.parsers import run_parser
from xiaoman.settings.sections.web import NEEDS, EngineName, WebSettings
from xiaoman.workspace.network.address_guard import AddressGuard, parse_web_url, url_intent
from xiaoman.workspace.network.fetch import fetch
from xiaoman.workspace.permissions.decision import check_final_url
from xiaoman_harness.large_output import LARGEST_BYTES
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool

LONGEST_QUERY = 400
NO_TEXT = "The page has no readable text. It may need scripts, which only a browser runs."


@component
class WebTools:
    """What the web tools work with."""

    guard: AddressGuard
    settings: WebSettings
    language: Language
    page_bytes: int = LARGEST_BYTES

    def engines(self, query: str) -> list[EngineName]:
        """In the order to try. If the owner has set one up, no public one is used."""
        if self.settings.engine:
            return [self.settings.engine]
        set_up = [name for name, setting in NEEDS.items() if getattr(self.settings, setting)]
        # DuckDuckGo cannot be reached from mainland China.
        is_chinese = "zh" in (self.language, language_of(query))
        return set_up or (["so360", "duckduckgo"] if is_chinese else ["duckduckgo"])


async def _searching(web: WebTools, query: str) -> Intent:
    if not 0 < len(query.strip()) <= LONGEST_QUERY:
        raise ToolFailure(f"a query has 1 to {LONGEST_QUERY} characters")
    return Intent(
        Risk.FETCH, query, f"{' / '.join(web.engines(query))}: {query}", chosen_service=True
    )


@tool(
    effect=Effect.READ, family="web", intent=_searching, foreign=True, searches=True, parallel=True
)
async def web_search(web: WebTools, query: str) -> str:
    """Search the web."""
    failures = []
    for name in web.engines(query):
        try:
            hits = await search(web.guard, web.settings, name, query)
        except ToolFailure as failure:
            failures.append(f"{name}: {failure}")
        else:
            return _listed(hits, web.page_bytes) or "Nothing was found."
    raise ToolFailure("\n".join(failures))


def _listed(hits: list[SearchResult], most_bytes: int) -> str:
    """As many whole hits as one result holds."""
    sizes = accumulate(len(str(hit).encode()) + 2 for hit in hits)
    return "\n\n".join(map(str, hits[: max(1, sum(size <= most_bytes for size in sizes))]))


@tool(effect=Effect.READ, family="web", intent=url_intent, foreign=True, parallel=True)
async def read_page(web: WebTools, url: str) -> str:
    """Read a web page, or text or JSON, by its URL."""
    address, text = await text_at(web.guard, url)
    return f"{address}\n{text or NO_TEXT}"


async def text_at(guard: AddressGuard, url: str) -> tuple[str, str]:
    """The address that it ends up at, and the text there."""
    page = await fetch(guard, parse_web_url(url))
    check_final_url(guard.permissions, str(page.url))
    text = await run_parser(
        "xiaoman.features.web.pages:readable", page.body, page.content_type, str(page.url)
    )
    return str(page.url), text.strip()
