"""Prints the rate of CLBlast's SGEMM: sgemm.py SIDE [NAME=VALUE]...

The pairs replace the parameters that CLBlast would pick for the device's Xgemm kernel. Those that
are not named are the ones in SHARED_PARAMETERS.
"""

import ctypes
import statistics
import sys
import time
from ctypes import c_char_p, c_float, c_size_t, c_void_p

import numpy as np
import pyopencl as cl

SHARED_PARAMETERS = (
    "GEMMK=0 KREG=1 KWG=32 KWI=2 MDIMA=16 MDIMC=16 MWG=64 NDIMB=8 NDIMC=8 NWG=64 "
    "SA=1 SB=1 STRM=0 STRN=0 VWM=4 VWN=4"
)
ROW_MAJOR, NO_TRANSPOSE, SINGLE = 101, 111, 32
SAMPLES = 9

clblast = ctypes.CDLL("libclblast.so.1")


def succeed(status: int) -> None:
    if status != 0:
        sys.exit(f"CLBlast failed with status {status}")


def override(device: cl.Device, pairs: list[str]) -> None:
    chosen = dict(pair.split("=") for pair in SHARED_PARAMETERS.split() + pairs)
    names = (c_char_p * len(chosen))(*map(str.encode, chosen))
    values = (c_size_t * len(chosen))(*map(int, chosen.values()))
    handle, count = c_void_p(device.int_ptr), c_size_t(len(chosen))
    succeed(clblast.CLBlastOverrideParameters(handle, b"Xgemm", SINGLE, count, names, values))


def time_product(queue: cl.CommandQueue, buffers: list[cl.Buffer], n: int) -> float:
    side, handle = c_size_t(n), ctypes.byref(c_void_p(queue.int_ptr))
    a, b, c = ((c_void_p(buffer.int_ptr), c_size_t(0), side) for buffer in buffers)
    layout = ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, side, side, side
    start = time.perf_counter()
    succeed(clblast.CLBlastSgemm(*layout, c_float(1), *a, *b, c_float(0), *c, handle, None))
    queue.finish()
    return time.perf_counter() - start


def main(side: int, pairs: list[str]) -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    if pairs:
        override(queue.device, pairs)
    a, b, c = np.random.default_rng(1).random((3, side, side), np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=m) for m in (a, b, c)]
    seconds = statistics.median(time_product(queue, buffers, side) for _ in range(SAMPLES))
    cl.enqueue_copy(queue, c, buffers[2])
    np.testing.assert_allclose(c[::97], a[::97] @ b, rtol=1e-4)
    print(f"{2e-9 * side**3 / seconds:.1f} GFLOP/s")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
