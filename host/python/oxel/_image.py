"""An image in host memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _arrays, _native
from ._described import Described
from ._options import Array, Path
from ._runners import runner

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class Image(Described):
    """An image that never changes, with its transfer function and alpha mode.

    A notebook shows it, and `numpy.asarray` gives its pixels.
    """

    def __init__(self, array: Array | _native.HostImage) -> None:
        """Copies an array of the shape (height, width) or (height, width, channels)."""
        if not isinstance(array, _native.HostImage):
            array = _native.HostImage(runner(), _arrays.on_host(array))
        self._native = array

    @staticmethod
    def open(path: Path, *, max_pixels: int = _native.DEFAULT_MAX_PIXELS) -> Image:
        """Reads an image file, or level 0 of a texture, and turns it upright."""
        return Image(_native.HostImage.open(runner(), path, max_pixels))

    def _describe(self) -> str:
        return self._native.describe()

    @property
    def color(self) -> str:
        """The transfer function: "srgb", "linear" or "gamma=G"."""
        return str(self._info["color"])

    @property
    def alpha(self) -> str:
        """The alpha mode, such as "weighted"."""
        return str(self._info["alpha"])

    @property
    def device(self) -> str | None:
        """The device that made the image, such as "cuda:0", if an operation did."""
        return str(self._info["device"]) if self._info["device"] else None

    def numpy(self) -> NDArray[Any]:
        """Returns a copy of the pixels, with any colour profile applied.

        The shape is (height, width) for grey, and otherwise (height, width, channels). An image
        that came with no alpha has three channels.
        """
        pixels = _arrays.to_numpy(self._native.samples(runner()))
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels

    def save(self, path: Path) -> None:
        """Writes the file format that the extension names. The file appears only when complete."""
        self._native.save(runner(), path)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the pixels of an oxel.Image can only be copied")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __repr__(self) -> str:
        return f"<oxel.Image {self._info['text']}>"

    def _repr_png_(self) -> bytes:
        return self._native.preview(runner())
