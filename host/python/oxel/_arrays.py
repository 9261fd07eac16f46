"""The array libraries that oxel works with.

None is imported until one of its arrays is seen, so that the command starts quickly. The compiled
module calls the methods of `GpuLibrary`.
"""

from __future__ import annotations

import abc
import functools
import sys
from typing import TYPE_CHECKING, Any

from ._errors import ArgumentError

if TYPE_CHECKING:
    from numpy.typing import NDArray

_DLPACK_HOST = (1, 3)  # Ordinary memory, and memory that CUDA has pinned.


def to_numpy(value: Any) -> NDArray[Any]:
    import numpy

    return numpy.asarray(value)


def on_host(array: Any) -> NDArray[Any]:
    """Returns a NumPy view of an array that is in host memory."""
    import numpy

    if isinstance(array, numpy.ndarray):
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(
            "expected a path, an oxel.Image, a NumPy array, a PyTorch tensor or a CuPy array, "
            f"not {type(array).__module__}.{type(array).__qualname__}"
        )
    if gpu_library(array):
        raise ArgumentError("this argument must be in host memory: copy the tensor there first")
    _require_no_gradient(array)
    try:
        if array.__dlpack_device__()[0] not in _DLPACK_HOST:
            raise BufferError("it is on another device")
        return numpy.from_dlpack(array)
    except (BufferError, RuntimeError, ValueError) as error:
        raise ArgumentError(
            f"cannot read this {getattr(array, 'dtype', '')} array ({error}): oxel takes uint8, "
            "uint16, float16 or float32, on the CPU or, from PyTorch and CuPy, on an NVIDIA GPU"
        ) from None


def like(source: Any, array: NDArray[Any]) -> Any:
    """Returns `array` as a tensor if `source` is one."""
    torch = sys.modules.get("torch")
    return torch.from_numpy(array) if torch and isinstance(source, torch.Tensor) else array


def _require_no_gradient(tensor: Any) -> None:
    if getattr(tensor, "requires_grad", False):
        raise ArgumentError("oxel computes no gradients: pass tensor.detach()")


class GpuLibrary(abc.ABC):
    """What oxel needs of a library whose tensors are on a GPU. Only `download` may wait."""

    def __init__(self, module: Any) -> None:
        self.module = module

    @abc.abstractmethod
    def stream(self, tensor: Any) -> int:
        """Returns the handle of the stream that work on `tensor` is queued on."""

    @abc.abstractmethod
    def capsule(self, tensor: Any) -> Any:
        """Exports `tensor` through DLPack, with no wait, since its own stream will be used."""

    @abc.abstractmethod
    def empty(self, like: Any, shape: tuple[int, ...], dtype: Any = None) -> Any:
        """Allocates a contiguous tensor on the GPU of `like`, by default with its dtype."""

    @abc.abstractmethod
    def download(self, tensor: Any) -> NDArray[Any]: ...

    def empty_bytes(self, like: Any, count: int) -> Any:
        return self.empty(like, (count,), self.module.uint8)

    def packed(self, tensor: Any, channels: int) -> Any:
        """Returns a contiguous copy. To make four channels, grey is repeated and alpha is added."""
        pixels = tensor if tensor.ndim == 3 else tensor[..., None]
        copy = self.empty(tensor, (*pixels.shape[:2], channels))
        if pixels.shape[2] == channels:
            copy[...] = pixels
        else:
            copy[..., :3] = pixels
            copy[..., 3] = {self.module.uint8: 255, self.module.uint16: 65535}.get(
                self.scalar(copy), 1
            )
        return copy

    def scalar(self, tensor: Any) -> Any:
        """Returns the module's name for the type of the elements, such as `module.uint8`."""
        return tensor.dtype


class _Torch(GpuLibrary):
    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self._to_dlpack = module.utils.dlpack.to_dlpack

    def stream(self, tensor: Any) -> int:
        _require_no_gradient(tensor)
        # Triton gets the handle this way too. `torch.cuda.current_stream` takes 7 times as long.
        return int(self.module._C._cuda_getCurrentRawStream(tensor.get_device()))

    def capsule(self, tensor: Any) -> Any:
        return self._to_dlpack(tensor)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Any = None) -> Any:
        # PyTorch parses separate lengths, with no keyword, the fastest.
        return like.new_empty(*shape) if dtype is None else like.new_empty(shape, dtype=dtype)

    def download(self, tensor: Any) -> NDArray[Any]:
        return to_numpy(tensor.cpu())


class _CuPy(GpuLibrary):
    def stream(self, tensor: Any) -> int:
        if tensor.device.id != self.module.cuda.get_device_id():
            raise ArgumentError(
                f"the array is on cuda:{tensor.device.id}, which is not CuPy's current device: "
                "make the call inside `with array.device:`"
            )
        return int(self.module.cuda.get_current_stream().ptr)

    def capsule(self, tensor: Any) -> Any:
        return tensor.__dlpack__(stream=-1)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Any = None) -> Any:
        return self.module.ndarray(shape, dtype or like.dtype)

    def download(self, tensor: Any) -> NDArray[Any]:
        return to_numpy(tensor.get())

    def scalar(self, tensor: Any) -> Any:
        return tensor.dtype.type


@functools.cache
def _library_of(kind: type) -> GpuLibrary | None:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and issubclass(kind, torch.Tensor):
        return _Torch(torch)
    return _CuPy(cupy) if cupy and issubclass(kind, cupy.ndarray) else None


def gpu_library(source: Any) -> GpuLibrary | None:
    """Returns the library of `source`, if that is a tensor on a GPU."""
    kind: type = type(source)
    library = _library_of(kind)
    return library if library and getattr(source, "is_cuda", True) else None
