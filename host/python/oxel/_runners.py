"""The devices and thread pools that calls share."""

import functools
import json
import os
from typing import Any

from . import _native

_runners: dict[tuple[int, str, int | None], _native.Runner] = {}


def runner(device: str = "auto", threads: int | None = None) -> _native.Runner:
    """Returns this process's runner. A forked process has none of its parent's threads."""
    key = (os.getpid(), device, threads)
    return _runners.get(key) or _runners.setdefault(key, _native.Runner(device, threads))


@functools.lru_cache(maxsize=256)
def task(command: str, settings: tuple[str, ...], max_pixels: int) -> _native.Task:
    """Returns a checked task. Reusing it also reuses its plans on a GPU."""
    return _native.Task(command, settings, max_pixels)


env_task = functools.lru_cache(maxsize=32)(_native.Task.env)


def devices() -> dict[str, Any]:
    """Lists the NVIDIA GPUs, or says why there is none, with the keys of `oxel devices --json`."""
    found: dict[str, Any] = json.loads(_native.describe_devices(runner()))
    return found


def empty_cache() -> None:
    """Frees the GPU memory that oxel keeps for later calls. It waits for the GPU."""
    _native.drop_plans()
    for key in list(_runners):
        if key[0] == os.getpid():
            _runners.pop(key, None)
