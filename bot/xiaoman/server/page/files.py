"""Serves the page's files: those in `static/`, her avatar, and the phrases."""

import asyncio
import hashlib
import json
import posixpath
import re
from functools import cache
from pathlib import Path

from aiohttp import web

from xiaoman import i18n
from xiaoman.server.guard import error_response
from xiaoman.session.progress import TOPICS, VERBS

STATIC = Path(__file__).with_name("static")
AVATAR = Path(__file__).parents[2] / "character" / "avatar.png"
# Not from `mimetypes`: Windows' registry may call a script plain text, which no browser would run.
TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; media-src blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {"Content-Security-Policy": POLICY, "Cache-Control": "no-cache"}
# The address of each file has a hash of all of them, so a browser need not ask for one twice.
KEPT = {"Cache-Control": "max-age=31536000, immutable"}
VERSIONED = re.compile(r"(?:([0-9a-f]{12})/)?(.*)", re.DOTALL)
PHRASES = "phrases.js"
FIRST_MODULES = ("common/main.js", "screens/chat/index.js")
IMPORT = re.compile(r'^import .*"(.+)";$', re.MULTILINE)


async def serve_file(request: web.Request) -> web.StreamResponse:
    index, current = await asyncio.to_thread(_index)
    [(version, name), *_] = VERSIONED.findall(request.match_info.get("name", "index.html"))
    # A page that was open during an upgrade asks for an old version, and gets the new file.
    headers = HEADERS | (KEPT if version == current else {})
    if name == "index.html":
        return web.Response(body=index, headers=HEADERS | {"Content-Type": TYPES[".html"]})
    if name == PHRASES:
        response = web.Response(body=_phrases(), headers=headers | {"Content-Type": TYPES[".js"]})
        response.enable_compression()
        return response
    if not (path := _files().get(name)):
        return error_response(404, "The page has no such file.")
    return web.FileResponse(path, headers=headers | {"Content-Type": TYPES[path.suffix]})


@cache
def _index() -> tuple[bytes, str]:
    """The page, and the version of its files."""
    contents = [_phrases(), *(path.read_bytes() for _, path in sorted(_files().items()))]
    version = hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]
    links = [f'<link rel="modulepreload" href="page/{name}">' for name in _first_modules()]
    html = _files()["index.html"].read_text(encoding="utf-8")
    html = html.replace("</head>", "\n".join([*links, "</head>"]))
    return html.replace('="page/', f'="page/{version}/').encode(), version


def _first_modules() -> list[str]:
    """With all that they import, which a browser would find out one level at a time."""
    names = list(FIRST_MODULES)
    for name in names:  # the list grows meanwhile
        source = "" if name == PHRASES else _files()[name].read_text(encoding="utf-8")
        found = (posixpath.normpath(f"{name}/../{each}") for each in IMPORT.findall(source))
        names += [each for each in found if each not in names]
    return names


@cache
def _files() -> dict[str, Path]:
    found = (path for path in STATIC.rglob("*") if path.suffix in TYPES)
    return {path.relative_to(STATIC).as_posix(): path for path in found} | {"avatar.png": AVATAR}


@cache
def _phrases() -> bytes:
    """A module that the scripts import, so that none of them runs before the phrases are there."""
    phrases = {
        f"{file.stem}.{name}": phrase
        for file in sorted(i18n.CATALOGUE.glob("page/*.toml"))
        for name, phrase in i18n.read_topic(f"page/{file.stem}").items()
    }
    for kind, tools in (VERBS | TOPICS).items():
        phrases |= {f"tool.{tool}": phrases[f"chat.tool_{kind}"] for tool in tools}
    return f"export default {json.dumps(phrases, ensure_ascii=False)};".encode()
