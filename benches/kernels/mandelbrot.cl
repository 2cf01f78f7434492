kernel void mandelbrot(global uint *out, int n, int limit) {
  int column = get_global_id(0), row = get_global_id(1);
  float cx = 3.0f * column / n - 2.0f, cy = 3.0f * row / n - 1.5f, x = 0, y = 0;
  int steps = 0;
  while (steps < limit && x * x + y * y <= 4.0f) {
    float next = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next;
    steps++;
  }
  out[row * n + column] = steps;
}
