"""Lets gpuprobe choose a Numba kernel's launch."""

from typing import Any

import gpuprobe
import numpy
from numba import cuda


@cuda.jit
def brighten(image: Any) -> None:
    x, y = cuda.grid(2)
    if y < image.shape[0] and x < image.shape[1]:
        image[y, x] += 1


image = cuda.to_device(numpy.zeros((1080, 1920), numpy.float32))
launch = gpuprobe.configure(brighten, (1920, 1080), args=[image])
brighten[launch.grid, launch.block](image)
print(launch, "gives", image.copy_to_host().sum())
