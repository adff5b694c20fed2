"""Settings in layers: a flag, the environment, `config.toml`, then the shipped defaults."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import msgspec

from ..base.decoding import decode
from ..base.errors import BadInput
from ..base.spelling import did_you_mean
from .settings import Settings

Sections = Mapping[str, Mapping[str, Any]]

_TYPES: dict[str, Any] = {
    f"{section}.{key}": kind
    for section, struct in get_type_hints(Settings).items()
    if section != "version"
    for key, kind in get_type_hints(struct, include_extras=True).items()
}
_TRUTH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(
    ("false", "0", "no", "off"), False
)


class _Given(NamedTuple):
    name: str
    value: Any
    where: str


def load_settings(
    config_file: str | None = None,
    environment: Mapping[str, str] | None = None,
    flags: Sections | None = None,
) -> Settings:
    """The defaults under whichever layers are given. A fault is named in a `BadInput`."""
    merged = tomllib.loads(files(__package__).joinpath("defaults.toml").read_text("utf-8"))
    for given in (
        *_from_sections(_read(config_file) if config_file else {}, f"in {config_file}"),
        *_from_environment(environment or {}),
        *_from_sections(flags or {}, "as given"),
    ):
        section, _, key = given.name.partition(".")
        merged[section][key] = _checked(given)
    return msgspec.convert(merged, Settings)


def _read(path: str) -> dict[str, Any]:
    try:
        sections = tomllib.loads(decode(Path(path).read_bytes()))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}; mend or remove it") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}; mend that line") from None
    if (version := sections.pop("version", 1)) != 1:
        raise BadInput(f"{path} has version {version!r}, and this Riffle reads 1; upgrade Riffle")
    return sections


def _from_sections(sections: Mapping[str, Any], where: str) -> Iterator[_Given]:
    for section, keys in sections.items():
        if isinstance(keys, Mapping):
            yield from (_Given(f"{section}.{key}", value, where) for key, value in keys.items())
        else:
            yield _Given(section, keys, where)


def _from_environment(environment: Mapping[str, str]) -> Iterator[_Given]:
    for variable, text in environment.items():
        if variable.startswith("RIFFLE_") and "__" in variable and text:
            name = variable.removeprefix("RIFFLE_").lower().replace("__", ".", 1)
            yield _Given(name, _parsed(text.strip(), _TYPES.get(name)), f"in {variable}")


def _parsed(text: str, kind: Any) -> Any:
    """An environment variable as the type of its setting, or as it is if it does not fit."""
    if kind is bool:
        return _TRUTH.get(text.lower(), text)
    if get_origin(kind) is Literal:
        return text.lower()
    if get_origin(kind) is tuple and not text.startswith("["):
        return [part.strip() for part in text.replace(os.pathsep, ",").split(",") if part.strip()]
    if get_origin(kind) is Annotated and get_args(kind)[0] is str:
        return text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return [text] if get_origin(kind) is tuple else text  # a glob can begin with a bracket


def _checked(given: _Given) -> Any:
    if given.name not in _TYPES:
        key = given.name.rpartition(".")[2]
        misplaced = [name for name in _TYPES if name.endswith(f".{key}")]
        hint = did_you_mean(given.name, misplaced, cutoff=0) or did_you_mean(given.name, _TYPES)
        raise BadInput(f"unknown setting {given.name} {given.where}{hint or '; remove it'}")
    kind = _TYPES[given.name]
    try:
        return msgspec.convert(given.value, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`", "").lower()
        if get_origin(kind) is Literal:
            choices = get_args(kind)
            cause = f"use one of {', '.join(choices)}{did_you_mean(str(given.value), choices)}"
        raise BadInput(
            f"bad value {given.value!r} for {given.name} {given.where}: {cause}"
        ) from None
