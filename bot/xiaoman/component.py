from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def component(cls: type[T]) -> type[T]:
    """A dataclass whose fields are the objects that it works with, such as the database.

    mypy treats it as frozen. Only `__init__` is generated, since the five other methods of a
    frozen dataclass would slow the start, and nothing compares or prints a component.
    """
    return dataclass(cls, eq=False, repr=False)
