kernel void grey(global uchar *out, global const uchar4 *pixels) {
  int i = get_global_id(0);
  uchar4 p = pixels[i];
  out[i] = (77 * p.x + 150 * p.y + 29 * p.z) >> 8;
}
