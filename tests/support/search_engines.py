"""Five search engines on one loopback site, each with its own wire format."""

from html import escape

from aiohttp import web

TAVILY_KEY, BOCHA_KEY = "tvly-secret-123", "sk-bocha-secret-456"
TITLE, URL, SNIPPET = "小满 & the solar terms", "https://almanac.example/a?b=1&c=2", "麦粒渐满"


def serve_engines(site):
    """Returns the settings that point at them, without keys."""
    site.pages |= {
        "/searxng/search": _searxng,
        "/tavily/search": _tavily,
        "/bocha/v1/web-search": _bocha,
        "/duckduckgo/html/": _duckduckgo,
        "/so360/s": _so360,
    }
    return {f"{x}_url": f"{site.url}/{x}" for x in ("tavily", "bocha", "duckduckgo", "so360")}


async def _searxng(request):
    assert request.query["q"]
    if request.query.get("format") != "json":
        return web.Response(text="<html>", content_type="text/html")
    hit = {"url": URL, "title": TITLE, "content": SNIPPET, "engine": "bing"}
    return web.json_response({"results": [hit, {"url": "magnet:?xt=1", "title": "A torrent"}]})


async def _tavily(request):
    if (given := request.headers.get("Authorization")) != f"Bearer {TAVILY_KEY}":
        return web.json_response({"detail": {"error": f"Invalid key {given}"}}, status=401)
    body = await request.json()
    assert 0 <= body["max_results"] <= 20
    hit = {"title": TITLE, "url": URL, "content": SNIPPET, "score": 0.9}
    return web.json_response({"query": body["query"], "results": [hit]})


async def _bocha(request):
    if request.headers.get("Authorization") != f"Bearer {BOCHA_KEY}":
        return web.json_response({"code": "401", "message": "Invalid API KEY"}, status=401)
    body = await request.json()
    assert body["query"]
    assert 1 <= body["count"] <= 50
    hit = {"name": TITLE, "url": URL, "snippet": "…"}
    if body.get("summary") is True:
        hit["summary"] = SNIPPET
    return web.json_response({"code": 200, "data": {"webPages": {"value": [hit]}}})


async def _duckduckgo(request):
    assert 0 < len((await request.post())["q"]) < 500
    page = f"""<div id="links">
    <div class="result result--ad"><h2><a href="https://ads.example/">An advert</a></h2></div>
    <div class="result results_links web-result"><div><h2 class="result__title">
    <a class="result__a" href="{escape(URL)}">{escape(TITLE)}</a></h2>
    <a class="result__snippet" href="{escape(URL)}"><b>{SNIPPET[:2]}</b>{SNIPPET[2:]}</a>
    </div></div></div>"""
    return web.Response(text=page, content_type="text/html")


async def _so360(request):
    assert request.query["q"]
    page = f"""<ul><li class="res-list"><h3 class="res-title">
    <a href="https://so.example/link?m=1" data-mdurl="{escape(URL)}">{escape(TITLE)}</a></h3>
    <p class="res-desc">{SNIPPET}</p></li></ul>"""
    return web.Response(text=page, content_type="text/html")
