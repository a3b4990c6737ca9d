"""What the fake platforms share."""

from aiohttp import web
from markdown_it import MarkdownIt

MARKDOWN = MarkdownIt("commonmark").enable("strikethrough")


async def serve(routes, middlewares=()):
    """The runner, to clean up, and its URL."""
    app = web.Application(middlewares=middlewares, client_max_size=128 * 2**20)
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    return runner, f"http://127.0.0.1:{runner.addresses[0][1]}"


def hang_up(request):
    """End the connection in place of an answer."""
    request.transport.abort()
    return web.Response()


def as_read(markdown):
    """What is left for the reader. A tag is markup too, so it vanishes."""
    blocks = []
    for token in MARKDOWN.parse(markdown):
        if token.type == "inline":
            blocks.append("".join(map(_inline_text, token.children)))
        elif token.tag == "code":
            blocks.append(token.content.removesuffix("\n"))
    return "\n\n".join(blocks)


def _inline_text(token):
    if token.type.endswith("break"):
        return "\n"
    return token.content if token.type in ("text", "code_inline") else ""
