"""The parts of the home that her commands may read: attachments, skills and her Python."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.workspace.files import secret_files
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.permissions.decision import is_denied
from xiaoman.workspace.sandbox.view import MOST_RESTRICTED, SandboxView

READERS = (("read_file", "files"), ("read_document", "documents"))


def with_home_files(view: SandboxView, workspace: Workspace) -> SandboxView:
    """Adds skills and attachments to the view, except a folder with too many files to hide."""
    folders = {skill: list(_private_files(skill)) for skill in _skills(workspace)}
    if workspace.attachments.is_dir():
        folders[workspace.attachments] = list(_denied_attachments(workspace))
    shown = [folder for folder in folders if len(folders[folder]) <= MOST_RESTRICTED]
    hidden = [path for folder in shown for path in folders[folder]]
    return replace(view, opened=[*view.opened, *shown], hidden=[*view.hidden, *hidden])


def _skills(workspace: Workspace) -> Iterator[Path]:
    for entry in workspace.home.skills.glob("[!._]*"):
        folder = Path(os.path.realpath(entry))
        has_skill = any(folder.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))
        is_shown = folder.is_relative_to(workspace.real_root) and not workspace.is_in_home(folder)
        holds_more = any(
            p.is_relative_to(folder) for p in (workspace.real_home, workspace.real_root)
        )
        if has_skill and not (is_shown or holds_more or folder in workspace.unreadable):
            yield folder


def _private_files(skill: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(skill):
        outer = secret_files.fold(Path(folder).name)
        private = [
            name
            for name in (*folders, *files)
            if name.startswith(".") or secret_files.is_secret(outer, secret_files.fold(name))
        ]
        folders[:] = [name for name in folders if name not in private]
        # To mount over a link would be to hide what it points at.
        yield from (path for name in private if not (path := Path(folder, name)).is_symlink())


def _denied_attachments(workspace: Workspace) -> Iterator[Path]:
    rules = PermissionSettings(rules=workspace.rules.rules)
    for path in workspace.attachments.iterdir() if rules.rules else ():
        name = workspace.name(path)
        if path in workspace.unreadable or any(is_denied(rules, *each, name) for each in READERS):
            yield path
