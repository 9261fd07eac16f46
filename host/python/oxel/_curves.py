"""Curves to polylines."""

from __future__ import annotations

import operator
import os
from typing import TYPE_CHECKING, Any, Literal

from . import _arrays, _native
from ._errors import ArgumentError
from ._image import Image
from ._options import Path
from ._runners import runner

if TYPE_CHECKING:
    import numpy
    from numpy.typing import ArrayLike, NDArray


class Polylines:
    """A sequence of polylines, each an array of the shape (vertices, 2)."""

    vertices: NDArray[numpy.float32]
    """The vertices of every polyline, with the shape (count, 2)."""
    offsets: NDArray[numpy.uint32]
    """Where each polyline starts in `vertices`, and then where the last one ends."""

    def __init__(self, lines: _native.Lines) -> None:
        self._native = lines
        self.vertices = _arrays.to_numpy(lines.vertices())
        self.offsets = _arrays.to_numpy(lines.offsets())

    def save(self, path: Path, *, show_vertices: bool = False) -> None:
        """Writes a .svg, .json or .obj file, or a .png preview.

        The polylines must not have come from an array.
        """
        self._native.save(runner(), path, show_vertices)

    def preview(self, *, show_vertices: bool = False) -> Image:
        """Draws the polylines on their page. They must not have come from an array."""
        return Image(self._native.preview(runner(), show_vertices))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[numpy.float32]:
        index = range(len(self))[operator.index(index)]
        return self.vertices[self.offsets[index] : self.offsets[index + 1]]

    def __repr__(self) -> str:
        return f"<oxel.Polylines: {len(self)}, with {len(self.vertices)} vertices>"


def tessellate(
    source: Path | ArrayLike | None = None,
    *,
    random: int | None = None,
    tolerance: float | None = None,
    rule: Literal["tolerance", "curvature"] = "tolerance",
    scale: float | None = None,
    max_vertices: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    max_pixels: int = _native.DEFAULT_MAX_PIXELS,
) -> Polylines:
    """Turns curves into polylines that stay within `tolerance` of them, by default 0.25.

    An SVG file gives a polyline for each subpath. An array of the shape (curves, points, 2) gives
    one for each curve: a line has 2 control points, a quadratic 3 and a cubic 4. In place of
    `source`, `random` makes a chain of that many quadratics. `max_pixels` limits a preview.
    """
    if (source is None) == (random is None):
        raise ArgumentError("tessellate needs either a source or `random`")
    worker = runner(device, threads)
    given: dict[str, Any] = {"rule": rule, "tolerance": tolerance}
    given |= {"scale": scale, "max_vertices": max_vertices, "max_pixels": max_pixels}
    if source is None or isinstance(source, str | os.PathLike):
        return Polylines(_native.Lines.of_drawing(worker, source, random or 0, given))
    points = _arrays.to_numpy(source).astype("float32", order="C")
    return Polylines(_native.Lines.of_points(worker, points, given))
