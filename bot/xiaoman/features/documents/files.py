from collections.abc import Iterable

from xiaoman.component import component
from xiaoman.features.documents.writers.blocks import Block, Picture
from xiaoman.features.documents.writers.rendered import RenderedFile
from xiaoman.i18n import Language, say
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.workspace.documents.reading import DocumentReader
from xiaoman.workspace.files import disk
from xiaoman.workspace.files.editor import Editor, OpenFile
from xiaoman.workspace.permissions.decision import check_file_rules
from xiaoman_harness.policy import Intent, Risk, Verdict
from xiaoman_harness.tools import ToolFailure

MOST_IMAGES, IMAGES_MEGABYTES = 100, 100


@component
class DocumentFiles:
    """Opens and saves the document tools' files, under the owner's rules for file tools."""

    editor: Editor
    permissions: PermissionSettings
    language: Language
    reader: DocumentReader

    def name(self, given: str) -> str:
        """The workspace name of a readable file. It reads the disk."""
        return self.editor.workspace.name(self.editor.workspace.readable(given))

    def warning(self, names: Iterable[str]) -> str:
        """A rule that asks before `read_file` reads a file asks here too."""
        verdicts = {name: check_file_rules(self.permissions, "read_file", name) for name in names}
        to_ask = [name for name, verdict in verdicts.items() if verdict is Verdict.ASK]
        return say(self.language, "documents.guarded", names=", ".join(to_ask)) if to_ask else ""

    def images(self, blocks: list[Block]) -> dict[str, bytes]:
        """The document's images, by their names in the text. It reads the disk."""
        sources = dict.fromkeys(block.source for block in blocks if isinstance(block, Picture))
        if len(sources) > MOST_IMAGES:
            raise ToolFailure(f"a document takes at most {MOST_IMAGES} images")
        images: dict[str, bytes] = {}
        for source in sources:
            if "://" in source or source.startswith(("//", "data:")):
                raise ToolFailure(f"{source[:80]} is not a file: images come from the workspace")
            images[source] = self.editor.workspace.read(source)
            if sum(map(len, images.values())) > IMAGES_MEGABYTES * 2**20:
                raise ToolFailure(f"the images are over the limit of {IMAGES_MEGABYTES} MB")
        return images

    async def open(self, path: str, suffixes: Iterable[str]) -> OpenFile:
        file = await self.editor.open(path)
        if file.path.suffix.lower() not in suffixes:
            raise ToolFailure(f"the path must end in {' or '.join(suffixes)}")
        check_file_rules(self.permissions, "write_file", file.name)  # making it asks in any case
        return file

    def writing(self, file: OpenFile, source: str, warning: str = "") -> Intent:
        if file.data is not None:  # with its hash, so that a later edit of it ends the approval
            old = (disk.digest(file.data) or "")[:8]
            notice = say(self.language, "documents.replaces", name=file.name, old=old)
            source = f"{notice}\n\n{source}"
        return Intent(Risk.WRITE, file.name, source, warning)

    async def save(self, file: OpenFile, rendered: RenderedFile) -> str:
        await self.editor.save(file, rendered.data)
        return f"Made {file.name} ({len(rendered.data) // 1024 + 1} KB). {rendered.remark}".strip()
