"""As much of CuPy as oxel uses, for a machine with no GPU.

An array's memory is on oxel's emulator, and NumPy does the indexing on a copy in host memory. With
`on_stand_in` set, arrays instead claim to be on a CUDA GPU, for a driver that launches nothing.
"""

import ctypes
from types import SimpleNamespace

import numpy as np
from numpy import float16, float32, uint8, uint16  # noqa: F401

from oxel import _native

CUDA, EXTENSION = 2, 12
on_stand_in = False
current = SimpleNamespace(ptr=0)
cuda = SimpleNamespace(get_device_id=lambda: 0, get_current_stream=lambda: current)

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _TensorStart(ctypes.Structure):
    """The first fields of a `DLTensor`."""

    _fields_ = [("data", ctypes.c_uint64), ("device_type", ctypes.c_int32)]


class _Mirror(np.ndarray):
    """It owns the emulator's memory, so that every view and capsule keeps that alive."""


class ndarray:
    device = SimpleNamespace(id=0)

    def __init__(self, shape, dtype):
        mirror = _Mirror(int(np.prod(shape)) * np.dtype(dtype).itemsize, uint8)
        mirror[...] = 0xA5
        mirror.memory = _native.EmulatedMemory(mirror.size)
        mirror.memory.write(mirror.tobytes())
        self._show(mirror, mirror.view(dtype).reshape(shape))

    def _show(self, mirror, view):
        self._memory, self._mirror, self._view = mirror.memory, mirror, view
        self.shape, self.ndim, self.dtype = view.shape, view.ndim, view.dtype

    def get(self):
        self._mirror[...] = np.frombuffer(self._memory.read(), uint8)
        return np.array(self._view)

    def __setitem__(self, index, value):
        self.get()
        self._view[index] = value.get() if isinstance(value, ndarray) else value
        self._memory.write(self._mirror.tobytes())

    def _with(self, view):
        assert np.shares_memory(view, self._mirror)
        other = object.__new__(ndarray)
        other._show(self._mirror, view)
        return other

    def __getitem__(self, index):
        return self._with(self._view[index])

    def reshape(self, *shape):
        return self._with(self._view.reshape(*shape))

    def swapaxes(self, first, second):
        return self._with(self._view.swapaxes(first, second))

    def view(self, dtype):
        return self._with(self._view.view(dtype))

    def __dlpack_device__(self):
        return (CUDA if on_stand_in else EXTENSION, 0)

    def __dlpack__(self, *, stream, max_version=None):
        assert stream == -1, "the consumer should use the current stream, and ask for no wait"
        capsule = self._view.__dlpack__()
        tensor = _TensorStart.from_address(_capsule_pointer(capsule, b"dltensor"))
        tensor.data += self._memory.address() - self._mirror.ctypes.data
        tensor.device_type = self.__dlpack_device__()[0]
        return capsule


empty = ndarray


def asarray(values):
    array = empty(values.shape, values.dtype)
    array[...] = values
    return array
