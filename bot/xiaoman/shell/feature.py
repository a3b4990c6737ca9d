"""The shell's place in the service. Its modules are imported when first needed."""

from typing import TYPE_CHECKING

from xiaoman.feature import Feature, Parts, Turn
from xiaoman_harness.tools import Tool

if TYPE_CHECKING:
    from xiaoman.shell.sandbox import NoSandbox, Sandbox


def build(parts: Parts) -> Feature:
    settings = parts.settings
    probed: list[Sandbox | NoSandbox] = []

    def tools(turn: Turn) -> list[Tool]:
        if "shell" not in turn.mode.tools:
            return []
        from xiaoman.files.workspace import Workspace
        from xiaoman.shell.tools import Shell, run_command

        workspace = Workspace(turn.workspace, settings.home)
        return [run_command.bind(Shell(workspace, settings.shell, turn.language, probed))]

    return Feature(tools=tools)
