"""Uploads 4K frames, blurs and sharpens them, and downloads the results."""

import numpy as np
import pyopencl as cl

WIDTH, HEIGHT, FRAMES = 3840, 2160, 120

FILTERS = """
kernel void blur(global uchar4 *out, global const uchar4 *in, int dx, int dy) {
  int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0), h = get_global_size(1);
  const int weights[5] = {1, 4, 6, 4, 1};
  int4 sum = 0;
  for (int k = -2; k <= 2; k++) {
    int place = clamp(y + k * dy, 0, h - 1) * w + clamp(x + k * dx, 0, w - 1);
    sum += weights[k + 2] * convert_int4(in[place]);
  }
  out[y * w + x] = convert_uchar4(sum / 16);
}

kernel void sharpen(global uchar4 *frame, global const uchar4 *blurred) {
  size_t i = get_global_id(0);
  frame[i] = convert_uchar4_sat(2 * convert_int4(frame[i]) - convert_int4(blurred[i]));
}
"""


def filter_frames(frame: np.ndarray) -> np.ndarray:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, FILTERS).build()
    blur, sharpen = program.blur, program.sharpen
    source, across, blurred = (
        cl.Buffer(context, cl.mem_flags.READ_WRITE, frame.nbytes) for _ in range(3)
    )
    result = np.empty_like(frame)
    for _ in range(FRAMES):
        cl.enqueue_copy(queue, source, frame)
        blur(queue, (WIDTH, HEIGHT), None, across, source, np.int32(1), np.int32(0))
        blur(queue, (WIDTH, HEIGHT), None, blurred, across, np.int32(0), np.int32(1))
        sharpen(queue, (WIDTH * HEIGHT,), None, source, blurred)
        cl.enqueue_copy(queue, result, source)
    return result


def check_patch(frame: np.ndarray, result: np.ndarray) -> None:
    blurred: np.ndarray = frame.astype(np.int32)
    for axis in (1, 0):
        windows = np.lib.stride_tricks.sliding_window_view(blurred, 5, axis)
        blurred = windows @ [1, 4, 6, 4, 1] // 16
    expected = np.clip(2 * frame[2:-2, 2:-2].astype(np.int32) - blurred, 0, 255)
    np.testing.assert_array_equal(result[2:-2, 2:-2], expected)


if __name__ == "__main__":
    noise = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    check_patch(noise[-64:, -64:], filter_frames(noise)[-64:, -64:])
