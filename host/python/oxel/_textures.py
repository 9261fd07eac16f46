"""The operations that make a chain, and the spherical harmonics of an environment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack

from . import _arrays, _call, _native, _options, _runners
from ._chain import Chain
from ._errors import ArgumentError
from ._image import Image
from ._inputs import Inputs, Source

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray


def _make(
    task: _native.Task,
    source: Any,
    options: Mapping[str, Any],
    inputs: Inputs,
    layers: tuple[bool, bool] | None,
) -> Chain:
    """Runs `task`. `layers` is `(is_array, is_cube)`."""
    if library := _arrays.gpu_library(source):
        count = 1
        if source.ndim == 4:
            count, source = source.shape[0], source.reshape(-1, *source.shape[2:])
        stream, device = library.stream(source), options.get("device", "auto")
        counted = (count, *layers) if layers else None
        stored, _, layout = task.launch(library, source, stream, device, counted)
        return Chain(stored, layout)
    paths = inputs.add_each(source)
    if not paths:
        raise ArgumentError("the list of inputs is empty")
    return Chain(task.run(_call.runner(options), paths, inputs.named, layers, False))


def mip(
    source: Source | Sequence[Source],
    *,
    array: bool = False,
    cube: bool = False,
    **options: Unpack[_options.Mip],
) -> Chain:
    """Makes a mip chain, with the bytes that `oxel mip` would put in a texture.

    With `array` or `cube`, `source` is a list of layers, or an array of the shape (layers, height,
    width, channels). A cube's faces are +X, -X, +Y, -Y, +Z, -Z.

        oxel.mip("leaves.png", format="bc7", coverage=0.5).save("leaves.ktx2")
    """
    inputs = Inputs()
    if options.get("roughness_from") is not None:
        options["roughness_from"] = inputs.add(options["roughness_from"])
    return _make(_call.task("mip", options), source, options, inputs, (array, cube))


def pyramid(source: Source, **options: Unpack[_options.Pyramid]) -> Chain:
    """Halves an image repeatedly, and keeps its format. `Chain.image` returns each level."""
    return _make(_call.task("pyramid", options), source, options, Inputs(), (False, False))


def _env_task(
    function: str, options: Mapping[str, Any], *own: Any, left_out: Sequence[str] = ()
) -> _native.Task:
    _call.require_known(function, options, _call.settings_of("env", True) - set(left_out))
    return _runners.env_task(_call.settings(options), *own, _call.max_pixels(options))


def _as_environment(source: Any) -> Any:
    """Returns a chain's level 0 as one image, in which a cube's faces are stacked."""
    if isinstance(source, Chain):
        return Image(source._on_host().stacked(_runners.runner()))
    return source


def env(
    source: Source | Sequence[Source] | Chain,
    *,
    size: int | None = None,
    prefilter: Literal["none", "ggx", "charlie", "lambert"] = "none",
    rotate: float = 0.0,
    panorama: bool = False,
    **options: Unpack[_options.Env],
) -> Chain:
    """Makes a skybox, or with `prefilter` image-based lighting.

    `source` is a panorama, a cross, a strip, a cube, a folder of faces, or six faces. `size` is the
    side of a face, or with `panorama` the width. `rotate` is in degrees about +Y.

        oxel.env("sky.hdr", size=256, prefilter="ggx").save("specular.ktx2")
    """
    task = _env_task("env", options, size, prefilter, rotate, panorama)
    return _make(task, _as_environment(source), options, Inputs(), None)


def brdf(*, size: int | None = None, **options: Unpack[_options.Brdf]) -> Chain:
    """Makes the split-sum table that goes with a prefiltered cube, as `oxel env --brdf` does."""
    task = _env_task("brdf", options, size, "none", 0.0, False, left_out=("levels", "color"))
    return Chain(task.run(_call.runner(options), [], [], None, False))


def harmonics(
    source: Source | Sequence[Source] | Chain,
    *,
    rotate: float = 0.0,
    color: str | None = None,
    **options: Unpack[_options.Common],
) -> NDArray[numpy.float32]:
    """Returns the nine spherical harmonics of `oxel env --sh`, with the shape (9, 3).

    The convention is that of three.js's `SphericalHarmonics3`. `source` must be in host memory.
    """
    _call.require_known("harmonics", options, ())
    inputs = Inputs()
    paths = inputs.add_each(_as_environment(source))
    settings, limit = _call.settings({"color": color}), _call.max_pixels(options)
    rows = _native.harmonics(_call.runner(options), paths, inputs.named, settings, rotate, limit)
    return _arrays.to_numpy(rows).astype("float32")
