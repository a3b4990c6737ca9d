import contextlib
import os
import sys

import pytest
from hypothesis import settings

from support.clock import FakeClock
from xiaoman_memory.database import Database

# Cubism crashes on any model if onnxruntime was imported first. Only tests load both in a process.
with contextlib.suppress(ImportError):
    import live2d  # noqa: F401

# Many images switch Python's bytecode cache off, which doubles the time of each program's start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a process or a socket."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(autouse=True, scope="session")
def own_folders(tmp_path_factory):
    """No test, shared fixture or program that they start may use the developer's settings or data.

    Only the caches are shared, since the real models are in them.
    """
    with pytest.MonkeyPatch.context() as monkeypatch:
        for name in list(os.environ):
            if name.upper().startswith("XIAOMAN_"):
                monkeypatch.delenv(name)
        for name in ("XIAOMAN_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            monkeypatch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        # With a hub named, a download never turns to the public mirrors.
        monkeypatch.setenv("HF_ENDPOINT", os.environ.get("HF_ENDPOINT", "https://huggingface.co"))
        yield


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XIAOMAN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XIAOMAN_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setenv("XIAOMAN_VOICE__ENGINE", "local")  # or she would offer another, once
    monkeypatch.setenv("XIAOMAN_STICKERS__BUILT_IN", "false")  # or one would follow a glad reply
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
async def database(tmp_path):
    opened = await Database.open(tmp_path / "test.db")
    yield opened
    await opened.close()
