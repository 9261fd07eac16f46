"""Collects the inputs of a call that runs on the host."""

import os
from typing import Any, TypeAlias

from . import _arrays
from ._image import Image
from ._options import Array, Path

Source: TypeAlias = Path | Image | Array


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


class Inputs:
    """The images and arrays among a call's inputs, under names that stand in for paths."""

    def __init__(self) -> None:
        self.named: list[tuple[str, Any]] = []

    def add(self, source: Any) -> str:
        """Returns the path of `source`, or the name that stands in for one."""
        if is_path(source):
            return os.fsdecode(source)
        is_image = isinstance(source, Image)
        number = f" {len(self.named) + 1}" if self.named else ""
        name = f"<{'image' if is_image else 'array'}{number}>"
        self.named.append((name, source._native if is_image else _arrays.on_host(source)))
        return name

    def add_each(self, sources: Any) -> list[str]:
        """Adds one source, each of a list, or each image of an array with four axes."""
        is_several = isinstance(sources, list | tuple) or getattr(sources, "ndim", 0) == 4
        return [self.add(source) for source in (sources if is_several else [sources])]
