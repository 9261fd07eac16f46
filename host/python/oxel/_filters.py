"""The operations that make an image.

A path or an `Image` gives an `Image`. An array gives an array of the same library and dtype, on the
same device.
"""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, Unpack, overload

from . import _arrays, _call, _options
from ._errors import ArgumentError
from ._image import Image
from ._inputs import Inputs, Source, is_path
from ._options import Array, Path

ArrayT = TypeVar("ArrayT", bound=Array)
Channel: TypeAlias = float | Source | tuple[Source, str] | None


def _filter(command: str, source: Any, options: Mapping[str, Any]) -> Any:
    task = _call.task(command, options)
    if library := _arrays.gpu_library(source):
        device = options.get("device", "auto")
        pixels, channels, _ = task.launch(library, source, library.stream(source), device, None)
    else:
        inputs = Inputs()
        is_array = not is_path(source) and not isinstance(source, Image)
        made = task.run(_call.runner(options), [inputs.add(source)], inputs.named, None, is_array)
        if not is_array:
            return Image(made)
        pixels = _arrays.like(source, _arrays.to_numpy(made))
        channels = pixels.shape[2]
    if channels == 4:
        return pixels
    if channels == 1 and source.ndim == 2:
        return pixels[..., 0]
    return pixels if channels == pixels.shape[2] else pixels[..., :channels]


@overload
def resize(source: Path | Image, **options: Unpack[_options.Resize]) -> Image: ...
@overload
def resize(source: ArrayT, **options: Unpack[_options.Resize]) -> ArrayT: ...
def resize(source: Any, **options: Any) -> Any:
    """Resizes an image, filtering in linear space and weighting colour by alpha.

    Give `size` as (width, height), or `scale`, or `width`, `height` or both. With only one of the
    last two, the aspect ratio is kept.

        small = oxel.resize(tensor, width=512, filter="lanczos3")
    """
    return _filter("resize", source, options)


@overload
def blur(source: Path | Image, sigma: float, **options: Unpack[_options.Pixels]) -> Image: ...
@overload
def blur(source: ArrayT, sigma: float, **options: Unpack[_options.Pixels]) -> ArrayT: ...
def blur(source: Any, sigma: float, **options: Any) -> Any:
    """Applies a Gaussian blur, whose standard deviation is `sigma` pixels."""
    return _filter("blur", source, {"sigma": sigma, **options})


@overload
def convolve(
    source: Path | Image, kernel: Sequence[float] | Array, **options: Unpack[_options.Convolve]
) -> Image: ...
@overload
def convolve(
    source: ArrayT, kernel: Sequence[float] | Array, **options: Unpack[_options.Convolve]
) -> ArrayT: ...
def convolve(source: Any, kernel: Any, **options: Any) -> Any:
    """Filters with a separable kernel: `kernel` along x, and `kernel_y` or the same along y.

    The weights are not normalised. `decimate` keeps every second texel.
    """
    for weights in (kernel, options.get("kernel_y")):
        if weights is not None and _arrays.to_numpy(weights).ndim > 1:
            raise ArgumentError("a kernel is separable: give one row of weights for each axis")
    return _filter("convolve", source, {"kernel": kernel, **options})


@overload
def kuwahara(source: Path | Image, **options: Unpack[_options.Kuwahara]) -> Image: ...
@overload
def kuwahara(source: ArrayT, **options: Unpack[_options.Kuwahara]) -> ArrayT: ...
def kuwahara(source: Any, **options: Any) -> Any:
    """Turns an image into a painting whose strokes follow its edges."""
    return _filter("kuwahara", source, options)


@overload
def normal(source: Path | Image, **options: Unpack[_options.NormalMap]) -> Image: ...
@overload
def normal(source: ArrayT, **options: Unpack[_options.NormalMap]) -> ArrayT: ...
def normal(source: Any, **options: Any) -> Any:
    """Makes a normal map from a height map in host memory.

    `strength` is how far white is above black, in texels. Without `flip_green`, green points up.
    """
    return _filter("normal", source, options)


def pack(
    r: Channel = None,
    g: Channel = None,
    b: Channel = None,
    a: Channel = None,
    **options: Unpack[_options.Pack],
) -> Image:
    """Packs channels from several images in host memory into one, as exact data.

    Each channel is a number from 0 to 1, a grey image, or an image with one of its channels, which
    a leading "-" inverts. Colour defaults to 0, and alpha to 1.

        orm = oxel.pack(r="ao.png", g=(gloss, "-r"), b=0)
    """
    inputs = Inputs()

    def text(channel: Any) -> Any:
        if isinstance(channel, tuple):
            return f"{inputs.add(channel[0])}:{channel[1]}"
        if isinstance(channel, numbers.Real):
            return float(channel)
        return None if channel is None else inputs.add(channel)

    channels = {"r": text(r), "g": text(g), "b": text(b), "a": text(a)}
    task = _call.task("pack", {**channels, **options})
    return Image(task.run(_call.runner(options), [], inputs.named, None, False))
