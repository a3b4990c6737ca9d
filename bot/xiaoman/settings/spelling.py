"""Finds misspelt names of settings, and suggests the one that was probably meant."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel

from xiaoman.errors import UserError
from xiaoman.i18n.typos import nearest

PREFIX = "XIAOMAN_"


def variable(path: Sequence[str]) -> str:
    return PREFIX + "__".join(path).upper()


def has_our_prefix(name: str) -> bool:
    """Whether it starts with XIAOMAN_, or with a misspelling of that."""
    return nearest(name.partition("_")[0], ["xiaoman"], likeness=0.85) is not None


def check_variables(schema: type[BaseModel], dotenv: Iterable[str]) -> None:
    """Checks only the sections: pydantic ignores an unknown one, but validates the rest."""
    in_file = {name.upper() for name in dotenv}
    for name in [*sorted(in_file), *filter(has_our_prefix, os.environ)]:
        path = name.lower().partition("_")[2].split("__")
        if name.upper().startswith(PREFIX) and _is_known_section(schema, path):
            continue
        if name in in_file or _nearest_name(schema, path):  # else it may be a script's own
            raise UserError(f"{name}: {no_such_setting(schema, path)}.")


def check_sections(schema: type[BaseModel], saved: Iterable[str]) -> None:
    for name in saved:
        if name not in schema.model_fields or name == "home_path":
            raise UserError(f"{name} in config.toml: {no_such_setting(schema, [name])}.")


def _is_known_section(schema: type[BaseModel], path: Sequence[str]) -> bool:
    kind = None if path == ["home_path"] else _parts(schema).get(path[0])
    is_section = get_origin(kind) is dict or bool(_parts(kind))
    return path == ["home"] or is_section or (kind is not None and len(path) == 1)


def no_such_setting(schema: type[BaseModel], path: Sequence[str]) -> str:
    if not (meant := _nearest_name(schema, path)):
        return "there is no such setting; docs/settings.md lists them"
    *section, name = meant
    if name == "home":
        return "there is no such setting; the nearest is XIAOMAN_HOME, which config.toml cannot set"
    where = f", under [{'.'.join(section)}]" if section else ""
    if len(path) > 1 and not section:
        where = ", above the first [section]"
    return f"there is no such setting; the nearest is {name}{where} ({variable(meant)})"


def _nearest_name(schema: type[BaseModel], path: Sequence[str]) -> list[str] | None:
    """The nearest setting. It tries a typo in the last name, the underscores, then the section."""
    given = [part.lower() for part in path if not part.isdecimal()] or [""]
    *section, name = given
    known = sorted([["home"], *_paths(schema, given)], key=len)
    known.remove(["home_path"])
    beside = {each[-1]: each for each in known if each[:-1] == section}
    whole = {"_".join(each): each for each in known}
    anywhere = {each[-1]: each for each in reversed(known)}
    if near := nearest(name, beside, likeness=0.85):
        return beside[near]
    if name in anywhere and len(anywhere[name]) == 1:  # as when added at the end of config.toml
        return anywhere[name]
    if near := nearest("_".join(given), whole, likeness=0.85):
        return whole[near]
    parts = [each for each in beside if len(name) > 2 and name in each]
    if near := nearest(name, parts, likeness=0) or nearest(name, beside, 0.6 if section else 0.7):
        return beside[near]
    return anywhere.get(name)


def _paths(kind: Any, given: Sequence[str]) -> Iterator[list[str]]:
    """Every setting and section below. Where any name is allowed, the given one is used."""
    for name, inner in _parts(kind, given[:1]).items():
        yield [name]
        below = given[1:] if name in given[:1] else []
        yield from ([name, *rest] for rest in _paths(inner, below))


def _parts(kind: Any, free: Sequence[str] = ()) -> dict[str, Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is dict:
        names = get_args(arguments[0]) if get_origin(arguments[0]) is Literal else free
        return dict.fromkeys(names, arguments[1])
    if origin in (list, tuple, Annotated):
        return _parts(arguments[0], free)
    return {name: field.annotation for name, field in getattr(kind, "model_fields", {}).items()}
