import pytest

from support.feishu import FakeFeishu
from support.peer import Listening


@pytest.fixture
async def feishu(clock):
    async with FakeFeishu(lambda: clock.now().timestamp()) as peer:
        yield peer


@pytest.fixture
async def bot(feishu):
    async with Listening(feishu) as listening:
        yield listening
