import io
from pathlib import Path

import pytest
from PIL import Image

from xiaoman.documents.desk import Desk
from xiaoman.files.editor import Editor
from xiaoman.files.workspace import Workspace
from xiaoman.home import Home
from xiaoman.permissions.settings import PermissionSettings


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "workspace").mkdir(exist_ok=True)
    return tmp_path / "workspace"


@pytest.fixture
def desk(tmp_path, folder, database, clock):
    workspace = Workspace(folder, Home(tmp_path / "home"))
    return Desk(Editor(workspace, database, clock, "task"), PermissionSettings(), "en")


@pytest.fixture
def png():
    file = io.BytesIO()
    Image.linear_gradient("L").save(file, "PNG")
    return file.getvalue()


@pytest.fixture
def report(folder, png):
    """Markdown with every kind of block. Its image is in the workspace."""
    (folder / "图片").mkdir()
    (folder / "图片/展厅.png").write_bytes(png)
    return Path(__file__).with_name("report.md").read_text(encoding="utf-8")
