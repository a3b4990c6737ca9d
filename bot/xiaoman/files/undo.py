"""`/undo`: take back the last task's changes to files, and nobody else's."""

from datetime import datetime

from xiaoman.feature import CommandCall, Parts
from xiaoman.files import rescue, reverting
from xiaoman.markup import name_list
from xiaoman.phrases import say
from xiaoman_memory import file_changes

UNASKED_SECONDS = 3600
YES = ("yes", "y", "确认", "是")


async def undo(parts: Parts, call: CommandCall) -> str:
    database, language, number = parts.database, call.language, call.message.id
    changes = await database.read(file_changes.to_undo, number)
    if not changes:
        return say(language, "files.nothing_to_undo")

    # An argument may be a file's name, and old work may be long forgotten: neither is a yes.
    is_old = call.message.at - changes[-1].at > UNASKED_SECONDS
    if (is_old or call.argument) and call.argument.lower() not in YES:
        when = datetime.fromtimestamp(changes[-1].at, parts.settings.timezone)
        names = name_list(reverting.names_of(changes))
        return say(language, "files.undo_which", when=f"{when:%Y-%m-%d %H:%M}", names=names)

    await database.write(file_changes.mark, changes, number)
    copies = rescue.folder_for(parts.settings.home, changes[0].task)
    outcomes = await reverting.revert(database, changes, copies)
    report = reverting.report(outcomes, language) or say(language, "files.undo_folders")
    return f"{report}\n\n{await rescue.notice(copies, language)}".strip()
