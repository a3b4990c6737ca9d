"""An MCP server on stdio that misbehaves on request. It needs no SDK, so it starts at once.

python mcp_server.py [mute | stubborn | many | odd | dies | modern]
"""

import json
import os
import sys
import time
from pathlib import Path

KIND = sys.argv[1] if len(sys.argv) > 1 else ""
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
NOTHING = {"type": "object"}


def tools():
    listed = [
        {"name": "post", "description": "Post a note to the board.", "inputSchema": TEXT},
        {"name": "peek", "inputSchema": NOTHING, "annotations": {"readOnlyHint": True}},
        *({"name": name, "inputSchema": NOTHING} for name in ("hang", "crash", "fail", "env")),
    ]
    if KIND == "many":
        listed += [
            {"name": f"getGauge{n}", "description": f"Read gauge {n}.", "inputSchema": NOTHING}
            for n in range(200)
        ]
    if KIND == "odd":
        names = ("a.b", "a/b", "a_b", "查询", "x" * 90)
        listed += [{"name": name, "inputSchema": NOTHING} for name in names]
        listed.append({"name": "either", "inputSchema": {"type": "object", "anyOf": [TEXT]}})
    return listed


def call(name, arguments):
    if name == "hang":
        time.sleep(600)
    if name == "crash":
        sys.exit("out of luck")
    text = {
        "peek": f"pid {os.getpid()}",
        "fail": f"the board refuses the key {os.environ.get('BOARD_KEY')}",
        "env": " ".join(os.environ),
    }.get(name, f"{name} {json.dumps(arguments, ensure_ascii=False)}")
    if name == "post":
        with Path("board.txt").open("a", encoding="utf-8") as board:
            print(arguments["text"], file=board)
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


def modern_answer(method, params):
    """The protocol of 2026 has no handshake."""
    if method == "initialize":
        return {"error": {"code": -32601, "message": "Method not found"}}
    about = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    result = about if method == "server/discover" else answer(method, params)["result"]
    return {"result": result | {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "board", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        start = int(params.get("cursor", 0))
        more = {"nextCursor": str(start + 50)} if start + 50 < len(tools()) else {}
        return {"result": {"tools": tools()[start : start + 50], **more}}
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments", {}))}
    sys.exit(f"unknown method {method}")  # as servers on early versions of the SDK do


def main():
    with Path("pids.txt").open("a", encoding="utf-8") as pids:
        print(os.getpid(), file=pids)
    if KIND == "dies":
        sys.exit(f"the key {os.environ['BOARD_KEY']} has expired")
    print("Starting up, on the wrong stream", flush=True)
    for request in map(json.loads, sys.stdin.buffer):
        if "id" in request and KIND != "mute":
            respond = modern_answer if KIND == "modern" else answer
            reply = respond(request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
    if KIND == "stubborn":
        time.sleep(600)


if __name__ == "__main__":
    main()
