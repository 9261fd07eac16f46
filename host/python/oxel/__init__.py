"""GPU imaging with every kernel written in Rust, and the same bytes on the CPU.

    chain = oxel.mip("leaves.png", format="bc7", coverage=0.5)
    chain.save("leaves.ktx2")
    small = oxel.resize(cuda_tensor, width=512)  # Stays on the GPU.
    oxel.bake("art", "baked", target="web")

Each function is the `oxel` command of the same name. Its keyword arguments are the command's flags,
with `_` in place of `-`, and `oxel COMMAND --help` describes them. A flag with no value is `True`.

Most functions also take `device` ("auto", "cpu", "cuda" or "cuda:N"), `threads` and `max_pixels`.
They release the GIL, and Ctrl-C stops them.
"""

from ._batches import Summary, bake
from ._chain import Chain, Level
from ._curves import Polylines, tessellate
from ._errors import (
    ArgumentError,
    BatchError,
    DecodeError,
    Error,
    GpuError,
    LimitError,
    OutOfGpuMemoryError,
    OxelWarning,
)
from ._files import compare, convert, gltf, info, run
from ._filters import blur, convolve, kuwahara, normal, pack, resize
from ._fractals import fractal, fractal_frames
from ._image import Image
from ._native import VERSION as __version__
from ._runners import devices, empty_cache
from ._textures import brdf, env, harmonics, mip, pyramid

__all__ = [
    "ArgumentError",
    "BatchError",
    "Chain",
    "DecodeError",
    "Error",
    "GpuError",
    "Image",
    "Level",
    "LimitError",
    "OutOfGpuMemoryError",
    "OxelWarning",
    "Polylines",
    "Summary",
    "__version__",
    "bake",
    "blur",
    "brdf",
    "compare",
    "convert",
    "convolve",
    "devices",
    "empty_cache",
    "env",
    "fractal",
    "fractal_frames",
    "gltf",
    "harmonics",
    "info",
    "kuwahara",
    "mip",
    "normal",
    "pack",
    "pyramid",
    "resize",
    "run",
    "tessellate",
]
