"""The Mandelbrot set and Julia sets."""

from collections.abc import Iterator, Sequence
from typing import Literal, Unpack

from . import _call, _native, _options
from ._image import Image
from ._options import Point


def fractal(set: Literal["mandelbrot", "julia"], **options: Unpack[_options.View]) -> Image:
    """Draws the Mandelbrot set or a Julia set.

    The palette "counts" gives the iteration counts, which the command writes to an .exr file.

        oxel.fractal("julia", c=(-0.4, 0.6), palette="fire", passes=16).save("julia.png")
    """
    _call.require_known("fractal", options, _options.View.__annotations__)
    return next(fractal_frames(set, 1, **options))


def fractal_frames(
    set: Literal["mandelbrot", "julia"],
    frames: int,
    *,
    zoom: float | None = None,
    c_to: Sequence[Point] = (),
    c_turns: float | None = None,
    cycle: float | None = None,
    **options: Unpack[_options.View],
) -> Iterator[Image]:
    """Checks an animation, and returns an iterator that draws each of its frames.

    By the last frame, the view is magnified by `zoom`, c has passed through the points `c_to` and
    turned `c_turns` times about the origin, and the palette has turned `cycle` times.
    """
    names = _options.View.__annotations__
    _call.require_known("fractal_frames", options, names)
    size = options.get("size")
    view = dict.fromkeys(names) | dict(options)
    view |= {"set": set, "max_pixels": _call.max_pixels(options)}
    view["size"] = None if size is None else _call.text("size", size)
    motion = {"frames": frames, "zoom": zoom, "c_to": c_to, "c_turns": c_turns, "cycle": cycle}
    checked = _native.Frames(view, motion)
    return (Image(checked.draw(_call.runner(options), index)) for index in range(frames))
