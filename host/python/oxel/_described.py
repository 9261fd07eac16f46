"""What an image and a chain have in common."""

import abc
import functools
import json
from typing import Any


class Described(abc.ABC):
    """An object whose properties come from the compiled module's JSON."""

    @abc.abstractmethod
    def _describe(self) -> str:
        """Returns that JSON."""

    @functools.cached_property
    def _info(self) -> Any:
        return json.loads(self._describe())

    @property
    def width(self) -> int:
        return int(self._info["width"])

    @property
    def height(self) -> int:
        """The height of the image, or of one layer of a chain."""
        return int(self._info["height"])

    @property
    def format(self) -> str:
        """The stored format, such as "rgba8" or "bc7"."""
        return str(self._info["format"])
