kernel void collatz(global uint *out) {
  ulong x = get_global_id(0) + 1;
  uint steps = 0;
  for (; x != 1; steps++)
    x = x % 2 ? 3 * x + 1 : x / 2;
  out[get_global_id(0)] = steps;
}
