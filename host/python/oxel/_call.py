"""Turns a call's keyword arguments into the text form of the library's settings."""

import difflib
import functools
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from . import _native, _runners
from ._errors import warn

_COMMON = ("device", "threads", "max_pixels")
# Their default is not always off, so `False` has to be passed on.
_OFF_AT_ZERO = ("zstd", "rdo")
_SCALARS = frozenset([bool, int, float, str, type(None)])


@functools.cache
def settings_of(command: str, in_memory: bool) -> frozenset[str]:
    """Returns the keywords for the settings of `command`."""
    return frozenset(name.replace("-", "_") for name in _native.options(command, in_memory))


def require_known(function: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known and name not in _COMMON:
            close = difflib.get_close_matches(name, [*known, *_COMMON], 1)
            advice = f". Did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{advice}")


def text(name: str, value: Any) -> str:
    """Returns `value` as it would be written on the command line."""
    if isinstance(value, str | int | float):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "tolist"):
        return text(name, value.tolist())
    if isinstance(value, Iterable):
        return ("x" if name == "size" else ",").join(text(name, item) for item in value)
    return str(value)


def settings(options: Mapping[str, Any]) -> tuple[str, ...]:
    texts = []
    for name, value in options.items():
        if value is False and name in _OFF_AT_ZERO:
            value = 0
        if value is not None and value is not False and name not in _COMMON:
            flag = name.replace("_", "-")
            texts.append(flag if value is True else f"{flag}={text(name, value)}")
    return tuple(texts)


def runner(options: Mapping[str, Any]) -> _native.Runner:
    return _runners.runner(options.get("device", "auto"), options.get("threads"))


def max_pixels(options: Mapping[str, Any]) -> int:
    limit: int = options.get("max_pixels", _native.DEFAULT_MAX_PIXELS)
    return limit


def _checked_task(command: str, /, **options: Any) -> tuple[_native.Task, str | None]:
    require_known(command, options, settings_of(command, True))
    checked = _runners.task(command, settings(options), max_pixels(options))
    return checked, checked.warning()


# Turning the options into text would be a third of a call on a GPU tensor.
_remembered_task = functools.lru_cache(maxsize=256, typed=True)(_checked_task)


def _is_constant(value: Any) -> bool:
    """Returns whether equal values of this type always give the same text."""
    kind = type(value)
    return kind in _SCALARS or kind is tuple and {int}.issuperset(map(type, value))


def task(command: str, options: Mapping[str, Any]) -> _native.Task:
    make = _remembered_task if all(map(_is_constant, options.values())) else _checked_task
    checked, warning = make(command, **options)
    if warning:
        warn(warning)
    return checked
