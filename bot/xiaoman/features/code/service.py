from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from xiaoman.feature import CommandCall, Turn
from xiaoman.features.code import commands, path_locks, prompt, reporting
from xiaoman.features.code.git.publishing import publish
from xiaoman.features.code.git.viewing import git
from xiaoman.features.code.insight.tools import inspect_code, repo_map
from xiaoman.features.code.project import TRUSTED, Project
from xiaoman.features.code.responder import Responder
from xiaoman.features.code.simple_requests import orders_a_change
from xiaoman.features.code.task import CodeTask
from xiaoman.features.code.tool_permissions import restrict
from xiaoman.features.code.tools import tools_for
from xiaoman.features.code.turn import CodeTurn
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.replies import Answer, Replies
from xiaoman.modes import modes
from xiaoman.session.jobs.service import Jobs
from xiaoman.settings import Settings
from xiaoman.workspace.files.undo_requests import mentions_undo
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.sandbox.sandbox import SharedProbe
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending, Status
from xiaoman_harness.run import Setup
from xiaoman_harness.tools import Tool
from xiaoman_memory import inbox, sessions
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER


@dataclass
class CodeService:
    """Adds Code mode's tools to a turn, and reports the task's verdict when the turn ends."""

    settings: Settings
    clock: Clock
    database: Database
    roles: ModelRoles
    replies: Replies
    jobs: Jobs
    _projects: dict[Path, Project] = field(default_factory=dict)
    _probe: SharedProbe = field(default_factory=SharedProbe)
    _responders: dict[int, Responder] = field(default_factory=dict)

    def project(self, folder: Path) -> Project:
        workspace = Workspace.of(self.settings, folder.expanduser())
        new = Project(workspace, self.settings, self.database, self.clock, self._probe)
        return self._projects.setdefault(workspace.real_root, new)

    def _code_turn(self, turn: Turn) -> CodeTurn:
        project = self.project(turn.workspace)
        common = {each.name: getattr(turn, each.name) for each in fields(Turn)}
        return CodeTurn(
            **common, project=project, roles=self.roles, replies=self.replies, jobs=self.jobs
        )

    def tools(self, turn: Turn) -> list[Tool]:
        turn = self._code_turn(turn)
        insight = turn.project.insight
        return [
            inspect_code.bind(insight),
            repo_map.bind(insight),
            git.bind(turn),
            publish.bind(turn),
        ]

    async def note(self, turn: Turn) -> str:
        return await prompt.note(await self._begin_turn(turn))

    async def adjust(self, turn: Turn, setup: Setup) -> Setup:
        turn = await self._begin_turn(turn)
        responder = self._responders[turn.messages[0].id] = Responder(turn)
        reads_only = turn.means == "audit"
        setup = replace(
            setup,
            system=f"{setup.system}\n\n{prompt.AUDIT if reads_only else prompt.RULES}",
            tools=[
                *(restrict(turn, t) for t in setup.tools),
                *([] if reads_only else tools_for(turn)),
            ],
            respond=responder.next,
        )
        return await prompt.with_instructions(turn, setup)

    async def conclude(self, turn: Turn, ending: Ending, answer: Answer) -> Answer:
        turn = self._code_turn(turn)
        task = await CodeTask.current(turn)
        if task and not ending.question and not await task.is_waiting():
            if ending.status is Status.CANCELLED:
                await task.end("unverified", "stopped")
            else:
                await task.end("failed", "cut_short")
        records, ended_by = await turn.records(), self._responders.pop(turn.messages[0].id).ended_by
        ended = [record for record in records if record.ended_in == turn.messages[0].id]
        if ended_by == "verdict" and not ended:  # the owner has declined a held change
            ended = records[-1:]
        reports = [await reporting.report(turn, record) for record in ended]
        went_well = ended_by != "refusal" and all(map(reporting.went_well, ended[-1:]))
        is_an_order = orders_a_change(turn.text) and not mentions_undo(turn.text)
        if not (records or answer.asks) and ended_by == "model" and is_an_order:
            reports, went_well = [turn.say("no_change")], False  # whatever the model has claimed
        if answer.status is Status.SUCCESS and not (went_well or answer.asks):
            answer = replace(answer, status=Status.ERROR)

        if ended_by == "refusal":
            answer, reports = replace(answer, text=""), [answer.text, *reports]
        elif ended_by == "verdict":  # the model's "done" is repeated only if it held
            answer = replace(answer, text=ended[-1].claim if went_well else "")
        return replace(answer, addendum="\n\n".join(filter(None, [*reports, answer.addendum])))

    async def command(self, name: str, call: CommandCall) -> str:
        chosen = (await self.database.read(sessions.preferences, OWNER)).workspace
        folder = call.message.options.workspace or chosen or self.settings.workspace
        return await commands.run(name, self.project(Path(folder)), call, self.replies)

    async def dropped(self, call: CommandCall) -> str:
        """Ends the tasks that /stop or /deny dropped. A running turn ends its own task."""
        reports = []
        for record in await self.database.read(path_locks.abandoned_tasks):
            asker = await self.database.read(inbox.get, record.asker)
            if (lock := self.jobs.queue.between_turns(asker.space)).locked():
                continue
            async with lock:
                mode, folder = modes()["code"], Path(record.folder)
                turn = Turn(OWNER, [call.message], (), mode, call.language, 0, asker, folder)
                is_stop = "stop" in call.message.text.lower().split()[0]
                reports.append(await CodeTask(self._code_turn(turn), record).abandon(is_stop))
        return "\n\n".join(filter(None, reports))

    async def _begin_turn(self, turn: Turn) -> CodeTurn:
        turn = self._code_turn(turn)
        if turn.messages[0].options.yes:  # it answers the question of trust too
            await turn.project.store_value(TRUSTED, "yes")
        return turn

    async def close(self) -> None:
        for project in self._projects.values():
            await project.insight.close()
