"""Print the microseconds for a resize (GPU SIDE WIDTH HEIGHT) or a box filter (GPU SIDE TAPS)."""

import statistics
import sys

import torch
from torch.nn import functional

gpu, side, *size = map(int, sys.argv[1:])
torch.cuda.set_device(gpu)
row = torch.full((4, 1, 1, size[0]), 1 / size[0], device="cuda")
column = row.transpose(2, 3).contiguous()


def run(image: torch.Tensor) -> torch.Tensor:
    """Filter the image. PyTorch has no Lanczos, so a resize uses the shorter bicubic filter."""
    if len(size) == 2:
        return functional.interpolate(image, size[::-1], mode="bicubic", antialias=True)
    horizontal = functional.conv2d(image, row, padding="same", groups=4)
    return functional.conv2d(horizontal, column, padding="same", groups=4)


def batch(images: list[torch.Tensor]) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for image in images:
        run(image)
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) * 1e3 / len(images)


noise = [torch.rand(1, 4, side, side, device="cuda") for _ in range(2)]
filtered = run(noise[0])
if abs(filtered.mean() - 0.5) > 0.01 or filtered.std() > 0.6 * noise[0].std():
    sys.exit("PyTorch's filter did not smooth the noise")
print(statistics.median(batch(noise * 10) for _ in range(15)))
