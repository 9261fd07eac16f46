"""Exceptions and warnings. A file that cannot be read or written raises Python's own `OSError`."""

from __future__ import annotations

import os
import sys
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._batches import Summary


class Error(Exception):
    """The base of oxel's exceptions."""


class ArgumentError(Error, ValueError):
    """An argument is invalid, alone or together with another."""


class DecodeError(Error, ValueError):
    """A file is damaged, or uses a feature that oxel does not read."""


class LimitError(Error, ValueError):
    """An image has more than `max_pixels`, or curves need more than `max_vertices`."""


class GpuError(Error, RuntimeError):
    """There is no usable GPU, or it has failed."""


class OutOfGpuMemoryError(GpuError, MemoryError):
    """The GPU ran out of memory. The CPU may still be able to do the work."""


class BatchError(Error):
    """Some files of a batch have failed. The others are baked, and `summary` lists them all."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        failed = self.summary.failed
        count = len(self.summary.results)
        lines = [f"{len(failed)} of {count} file{'s' * (count != 1)} failed:"]
        lines += [result["error"] for result in failed[:10]]
        return "\n  ".join(lines + ["..."] * (len(failed) > 10))


class OxelWarning(UserWarning):
    """A result may not be what you intended."""


def warn(message: str) -> None:
    """Gives a warning that points to the line which called oxel."""
    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, OxelWarning, stacklevel=level)
