"""Array arithmetic, reductions and a scan with PyOpenCL on every device, checked against NumPy."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel

COUNT = 100_003


def check(device: cl.Device) -> None:
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    random = np.random.default_rng(1)
    x, y = random.random((2, COUNT), dtype=np.float32)
    whole = random.integers(-1000, 1000, COUNT, dtype=np.int32)
    x_device, y_device, whole_device = (cla.to_device(queue, data) for data in (x, y, whole))

    np.testing.assert_allclose((2 * x_device + y_device * x_device).get(), 2 * x + y * x, rtol=1e-6)

    wave = ElementwiseKernel(context, "float *out, float *x", "out[i] = exp(x[i]) * sin(x[i])")
    out = cla.empty_like(x_device)
    wave(out, x_device)
    np.testing.assert_allclose(out.get(), np.exp(x) * np.sin(x), rtol=1e-5)

    np.testing.assert_allclose(cla.dot(x_device, y_device).get(), x @ y, rtol=1e-4)
    np.testing.assert_equal(cla.sum(whole_device).get(), whole.sum())
    np.testing.assert_equal(cla.max(x_device).get(), x.max())
    count_even = ReductionKernel(context, np.int32, "0", "a + b", "x[i] % 2 == 0", "int *x")
    even = count_even(whole_device, return_event=False)
    np.testing.assert_equal(even.get(), np.count_nonzero(whole % 2 == 0))

    np.testing.assert_equal(cla.cumsum(whole_device).get(), whole.cumsum())


if __name__ == "__main__":
    for platform in cl.get_platforms():
        for device in platform.get_devices():
            check(device)
            print(f"{device.name}: all results are right")
