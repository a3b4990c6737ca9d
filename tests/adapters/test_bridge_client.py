import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from xiaoman_adapters.bridge.client import PlatformClient, SocketClosed


async def test_a_ping_just_before_the_connection_drops_is_an_ordinary_loss():
    async def ping_and_drop(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.ping()
        request.transport.close()
        return socket

    client = PlatformClient("Discord")
    async with RawTestServer(ping_and_drop) as server, asyncio.timeout(20):
        async with client.socket(str(server.make_url("/"))) as socket:
            while not socket._socket._writer.transport.is_closing():
                await asyncio.sleep(0)
            with pytest.raises(SocketClosed):
                await socket.receive()
        await client.close()
