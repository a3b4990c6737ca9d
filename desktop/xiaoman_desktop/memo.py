"""What the pet remembers between runs: her place, her height and her figure."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

FILE = "pet.json"
Pixels = Annotated[int, Field(ge=-(10**6), le=10**6)]


class Memo(BaseModel):
    corner: tuple[Pixels, Pixels] | None = None
    height: Pixels = 300
    model: str | None = None

    @staticmethod
    def read(folder: Path) -> "Memo":
        try:
            return Memo.model_validate_json((folder / FILE).read_bytes())
        except (FileNotFoundError, ValidationError):  # nothing in it is worth refusing to start
            return Memo()

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(), encoding="utf-8")
