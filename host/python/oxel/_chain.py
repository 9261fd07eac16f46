"""A mip chain, in host memory or on a GPU."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from . import _arrays, _call, _native
from ._described import Described
from ._errors import ArgumentError
from ._image import Image
from ._options import DdsHeader, Path
from ._runners import runner

_DTYPES = {"8": "uint8", "16": "uint16", "16f": "float16", "32f": "float32"}
# The dtype and the channels of each format that an array can show as it is stored.
_ARRAY_FORMATS = {
    channels + bits: (dtype, len(channels))
    for channels in ("r", "rg", "rgba")
    for bits, dtype in _DTYPES.items()
}


class Level(NamedTuple):
    """One level of a chain, with what a graphics API needs to upload it."""

    width: int
    height: int
    """The height of one layer."""
    rows: int
    """The rows in a layer. In a compressed format, these are rows of blocks."""
    pitch: int
    """The bytes from one row to the next."""
    data: Any
    """The stored bytes of every layer: a NumPy array of uint8, or a tensor on the chain's GPU."""


class Chain(Described):
    """An image and its smaller levels, from `mip`, `pyramid`, `env`, `brdf` or `Chain.open`.

    A chain that was made from a GPU tensor stays on that GPU. `levels` and `array` then return
    views of its memory, and the other methods copy it to the host, which waits for the GPU.
    """

    def __init__(self, stored: Any, layout: _native.Layout | None = None) -> None:
        self._stored = stored
        self._library = _arrays.gpu_library(stored)
        self._layout: _native.Layout = layout or stored.layout()

    @staticmethod
    def open(path: Path, *, max_pixels: int = _native.DEFAULT_MAX_PIXELS) -> Chain:
        """Reads a KTX2, DDS or .astc file. An image file becomes a chain of one level."""
        return Chain(_native.HostChain.open(runner(), path, max_pixels))

    def _describe(self) -> str:
        return self._layout.describe()

    def _on_host(self) -> _native.HostChain:
        if self._library:
            return self._layout.filled(self._library.download(self._stored))
        chain: _native.HostChain = self._stored
        return chain

    @property
    def info(self) -> dict[str, Any]:
        """What `oxel mip --json` says about a chain, with `vulkan_format` and `dxgi_format`."""
        return {key: value for key, value in self._info.items() if key not in ("text", "layout")}

    @functools.cached_property
    def levels(self) -> tuple[Level, ...]:
        """The levels, largest first."""
        return tuple(self._level(index) for index in range(len(self)))

    def _level(self, index: int) -> Level:
        width, height, rows, pitch, offset = self._info["layout"][index]
        if self._library:
            data = self._stored[offset : offset + self._info["layers"] * rows * pitch]
        else:
            data = _arrays.to_numpy(self._stored.level(index))
            data.flags.writeable = False
        return Level(width, height, rows, pitch, data)

    def array(self, level: int = 0, layer: int = 0) -> Any:
        """Returns a view of the stored pixels, with the shape (height, width, channels).

        The format must be plain R, RG or RGBA. `image` decodes any format.
        """
        if self.format not in _ARRAY_FORMATS:
            raise ArgumentError(f"{self.format} is not plain R, RG or RGBA: `image` decodes it")
        dtype, channels = _ARRAY_FORMATS[self.format]
        level, layer = self._place(level, layer)
        width, height, _, _, data = self.levels[level]
        pixels = data.view(getattr(self._library.module, dtype) if self._library else dtype)
        return pixels.reshape(-1, height, width, channels)[layer]

    def image(self, level: int = 0, layer: int = 0) -> Image:
        """Decodes one layer of one level, with its rows in stored order."""
        return Image(self._on_host().image(runner(), *self._place(level, layer)))

    def _place(self, level: int, layer: int) -> tuple[int, int]:
        """Checks both indices, which count from the end if they are negative."""
        levels, layers = len(self), self._info["layers"]
        for name, index, count in [("level", level, levels), ("layer", layer, layers)]:
            if not -count <= index < count:
                raise IndexError(f"there is no {name} {index}: the chain has {count}")
        return level % levels, layer % layers

    def contact_sheet(self) -> Image:
        """Returns every level side by side, with the layers stacked, as `oxel extract` does."""
        return Image(self._on_host().contact_sheet(runner()))

    def save(
        self, path: Path, *, zstd: bool | int | None = None, dds_header: DdsHeader | None = None
    ) -> None:
        """Writes a .ktx2, .dds or .astc file, or a folder of images if `path` ends in "/".

        `zstd` and `dds_header` replace those that the chain was made with. The file appears only
        when it is complete.
        """
        settings = _call.settings({"zstd": zstd, "dds_header": dds_header})
        self._on_host().save(runner(), path, settings)

    def __len__(self) -> int:
        """Returns the number of levels."""
        return int(self._info["levels"])

    def __repr__(self) -> str:
        return f"<oxel.Chain {self._info['text']}>"

    def _repr_png_(self) -> bytes:
        return self.contact_sheet()._repr_png_()
