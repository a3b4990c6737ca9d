"""What the tests of MCP servers, skills, subagents and plugins share."""

from support.vendor import Says


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def calls(tool, /, **arguments):
    return Says(calls=[(tool, arguments)])


def last_result(vendor):
    return vendor.requests[-1].messages[-1]["content"]


async def use(her, vendor, tool, /, **arguments):
    """What the model is told when it makes one call, with every approval given."""
    vendor.answers(calls(tool, **arguments), "Done.")
    assert await her.ask("go on", mode="work", yes=True) == "Done."
    return last_result(vendor)


async def notices(her, text="hello", mode="work"):
    """What the terminal is told beside the answer."""
    told = []
    async with her.terminal(screen=False) as line:
        await line.say(text, mode=mode)
        while (frame := await line.frame())["type"] != "answer":
            told += [frame["text"]] if frame["type"] == "notice" else []
    assert frame["status"] == "success"
    return "\n".join(told)
