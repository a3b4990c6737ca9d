import pytest

from support.qq import QQ
from support.service import InProcess, Process, free_port
from support.vendor import FakeVendor


@pytest.fixture
async def vendor(monkeypatch):
    """Her model. It also makes the settings that every test of the service needs."""
    async with FakeVendor() as vendor:
        settings = {
            "MODEL__BASE_URL": vendor.url,
            "MODEL__API_KEY": vendor.key,
            "MODEL__NAME": "fake",
            "MEMORY__EMBEDDER": "none",
            "PORT": str(free_port()),
            "BURST_SECONDS": "0",
            "LANGUAGE": "en",
            "TIMEZONE": "UTC",
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"XIAOMAN_{name}", value)
        yield vendor


@pytest.fixture
async def qq():
    async with QQ() as peer:
        yield peer


@pytest.fixture
async def her(monkeypatch, vendor):
    """The service in this process: `await her.start(qq, qq__allow="*")`."""
    service = InProcess(monkeypatch)
    yield service
    await service.stop()


@pytest.fixture
async def process(monkeypatch, vendor):
    """A real `xiaoman serve`, which can be killed."""
    service = Process(monkeypatch)
    yield service
    await service.stop()
