"""The keyword arguments of each function, for type checkers and editors."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]


class Array(Protocol):
    """A NumPy array, a PyTorch tensor or a CuPy array."""

    def __dlpack_device__(self) -> tuple[Any, Any]: ...


Alpha: TypeAlias = Literal["weighted", "premultiply", "premultiplied", "independent"]
Filter: TypeAlias = Literal[
    "auto",
    "nearest",
    "box",
    "triangle",
    "mitchell",
    "catmull-rom",
    "lanczos3",
    "kaiser",
    "min",
    "max",
]
Wrap: TypeAlias = Literal["clamp", "repeat", "mirror", "mirror101"]
Quality: TypeAlias = Literal["fast", "normal", "best"]
Normal: TypeAlias = bool | Literal["xyz", "xy"]
DdsHeader: TypeAlias = Literal["dx10", "legacy"]
Target: TypeAlias = Literal["desktop", "mobile", "web"]
# A width and a height, or "WxH".
Size: TypeAlias = tuple[int, int] | str
Point: TypeAlias = tuple[float, float]


class Common(TypedDict, total=False):
    device: str
    threads: int | None
    max_pixels: int


class Wrapping(Common, total=False):
    wrap: Wrap | tuple[Wrap, Wrap]


class Pixels(Wrapping, total=False):
    color: str
    output_color: str
    alpha: Alpha
    data: bool


class Resize(Pixels, total=False):
    size: Size
    width: int
    height: int
    scale: float
    filter: Filter


class Convolve(Pixels, total=False):
    kernel_y: Sequence[float]
    decimate: bool


class Kuwahara(Pixels, total=False):
    radius: float
    levels: int
    sharpness: float
    eccentricity: float
    sectors: Literal[4, 8]
    smoothing: float
    noise: float
    detail: float
    detail_growth: float
    detail_threshold: float


class NormalMap(Wrapping, total=False):
    strength: float
    flip_green: bool


class Pack(Wrapping, total=False):
    size: Size
    filter: Filter


class Pyramid(Pixels, total=False):
    filter: Filter
    levels: int
    round: Literal["down", "up"]


class Storage(TypedDict, total=False):
    format: str
    quality: Quality
    zstd: bool | int


class Texture(Common, Storage, total=False):
    dds_header: DdsHeader
    clamp: bool


class Mip(Pyramid, Texture, total=False):
    max_size: int
    tint_levels: bool
    coverage: float
    bleed: bool
    normal: Normal
    flip_green: bool
    roughness_from: Any
    roughness_channel: str
    swizzle: str
    output_swizzle: str
    flip_y: bool
    rdo: bool | float
    fit: Literal["resize", "pad", "keep"]
    target: Target
    role: Literal["color", "cutout", "normal", "mask", "height", "hdr"]
    omit: str | Sequence[str]


class Brdf(Texture, total=False):
    rdo: bool | float
    target: Target


class Env(Brdf, total=False):
    levels: int
    color: str


class Convert(Texture, total=False):
    drop_tags: bool
    rdo: bool | float
    coverage: float
    normal: Normal
    color: str
    data: bool


class Gltf(Common, Storage, total=False):
    keep_originals: bool
    allow_folder: Path
    target: Literal["web"]
    omit: str | Sequence[str]
    filter: Filter
    max_size: int
    rdo: bool | float


class View(Common, total=False):
    size: Size
    center: Point
    width: float
    c: Point
    iterations: int
    precision: Literal["auto", "f32", "f64"]
    palette: Literal["ocean", "fire", "forest", "dusk", "grey", "classic", "counts"]
    colors: tuple[int, int, int]
    offset: float
    passes: int
    tolerance: int
