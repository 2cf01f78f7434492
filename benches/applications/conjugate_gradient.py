"""Solves a Poisson problem by conjugate gradients, with PyOpenCL's arrays and one kernel."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

SIDE = 256
TOLERANCE = 1e-8

LAPLACIAN = """
kernel void laplacian(global double *out, global const double *in, int n) {
  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  double sum = 4 * in[i];
  if (x > 0) sum -= in[i - 1];
  if (x < n - 1) sum -= in[i + 1];
  if (y > 0) sum -= in[i - n];
  if (y < n - 1) sum -= in[i + n];
  out[i] = sum;
}
"""


def solve(right_side: np.ndarray) -> np.ndarray:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    laplacian = cl.Program(context, LAPLACIAN).build().laplacian
    residual = cla.to_device(queue, right_side.ravel())
    direction, solution = residual.copy(), cla.zeros_like(residual)
    product = cla.empty_like(residual)
    error = cla.dot(residual, residual).get().item()
    goal = TOLERANCE**2 * error
    while error > goal:
        laplacian(queue, (SIDE, SIDE), None, product.data, direction.data, np.int32(SIDE))
        step = error / cla.dot(direction, product).get().item()
        solution += step * direction
        residual -= step * product
        previous, error = error, cla.dot(residual, residual).get().item()
        direction = residual + error / previous * direction
    return solution.get().reshape(SIDE, SIDE)


if __name__ == "__main__":
    wanted = np.random.default_rng(1).random((SIDE, SIDE))
    u = np.pad(solve(wanted), 1)
    reached = 4 * u[1:-1, 1:-1] - u[1:-1, :-2] - u[1:-1, 2:] - u[:-2, 1:-1] - u[2:, 1:-1]
    np.testing.assert_allclose(reached, wanted, atol=1e-5)
