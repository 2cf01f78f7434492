// A 3 by 3 median filter that sorts a private array by insertion.
kernel void median(global uchar *out, global const uchar *in, int n) {
  int x = get_global_id(0), y = get_global_id(1), count = 0;
  uchar window[9];
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      uchar value = in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
      int at = count++;
      for (; at > 0 && window[at - 1] > value; at--)
        window[at] = window[at - 1];
      window[at] = value;
    }
  }
  out[y * n + x] = window[4];
}
