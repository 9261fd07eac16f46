"""One command from file to file, and describing files."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, Unpack

from . import _call, _native, _options
from ._chain import Chain
from ._errors import warn
from ._image import Image
from ._inputs import Source
from ._options import Path
from ._runners import runner

Command: TypeAlias = Literal[
    "mip", "pyramid", "resize", "blur", "convolve", "kuwahara", "pack", "normal", "convert", "gltf"
]
# The command's `--json` for one file, with a list of `warnings`.
Result: TypeAlias = dict[str, Any]


class Request(NamedTuple):
    """What one task and a batch have in common."""

    command: str
    inputs: list[Path]
    output: Path
    settings: tuple[str, ...]
    rules: Path | None
    max_pixels: int
    dry_run: bool

    @staticmethod
    def checked(
        function: str,
        command: str,
        inputs: Path | Sequence[Path],
        output: Path,
        rules: Path | None,
        dry_run: bool,
        options: Mapping[str, Any],
    ) -> "Request":
        _call.require_known(function, options, _call.settings_of(command, False))
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
        settings, limit = _call.settings(options), _call.max_pixels(options)
        return Request(command, paths, output, settings, rules, limit, dry_run)


def parse_result(text: str) -> Result:
    """Parses a result, and gives its warnings."""
    result: Result = json.loads(text)
    for warning in result.setdefault("warnings", []):
        warn(warning)
    return result


def run(
    command: Command,
    input: Path | Sequence[Path] | None,
    output: Path,
    *,
    rules: Path | None = None,
    dry_run: bool = False,
    array: bool = False,
    cube: bool = False,
    dump: Path | None = None,
    **options: Any,
) -> Result:
    """Does exactly what `oxel COMMAND INPUT -o OUTPUT` does for one output, and returns its JSON.

    Use this where the result depends on the output's file format, as when a resize rounds straight
    to the file's bit depth. `pack` has no `input`. If a rule skips the input, the result's `status`
    is "skipped".

        oxel.run("normal", "height.png", "normal.dds", format="bc5", strength=20)
    """
    inputs = [] if input is None else input
    request = Request.checked(command, command, inputs, output, rules, dry_run, options)
    text = _native.run_file(_call.runner(options), request, (array, cube), dump)
    return parse_result(text)


def convert(input: Path, output: Path, **options: Unpack[_options.Convert]) -> Result:
    """Stores a texture in another container or `format`, and keeps its levels, layers and tags."""
    return run("convert", input, output, **options)


def gltf(
    input: Path,
    output: Path,
    *,
    rules: Path | None = None,
    dry_run: bool = False,
    **options: Unpack[_options.Gltf],
) -> Result:
    """Bakes the textures of a .gltf or .glb model to KTX2, and keeps everything else."""
    return run("gltf", input, output, rules=rules, dry_run=dry_run, **options)


def info(path: Path) -> dict[str, Any]:
    """Describes a texture or an image from its header, with the keys of `oxel info --json`."""
    described: dict[str, Any] = json.loads(_native.describe_file(runner(), path))
    return described


def compare(a: Source | Chain, b: Source | Chain) -> dict[str, Any]:
    """Compares two textures or images, with the keys of `oxel compare --json`.

    `levels` has each level's `psnr` and `max_error`. The PSNR of equal levels is infinite.
    """
    compared: dict[str, Any] = json.loads(_as_chain(a).compare(runner(), _as_chain(b)))
    for level in compared["levels"]:
        # JSON has no infinity.
        if level["max_error"] is None:
            level["max_error"] = float("inf")
        if level["psnr"] is None:
            level["psnr"] = float("inf" if level["max_error"] == 0 else "-inf")
    return compared


def _as_chain(source: Source | Chain) -> _native.HostChain:
    if isinstance(source, str | os.PathLike):
        source = Chain.open(source)
    if isinstance(source, Chain):
        return source._on_host()
    return _native.HostChain.of((source if isinstance(source, Image) else Image(source))._native)
