// Doubles too large for a float's fraction are rounded, and a result of zero keeps its sign.
// requires: cl_khr_fp64
// global: 2
// local: 2
// words: 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
kernel void test(global uint *out) {
  out += 8 * get_global_id(0);
  long whole = (get_global_id(0) ? 1L << 51 : 1L << 25) + out[0];
  double x = whole + 0.5, small = out[0] - 0.25;
  out[0] = floor(x) == whole && floor(-x) == -whole - 1;
  out[1] = ceil(x) == whole + 1 && ceil(-x) == -whole;
  out[2] = trunc(x) == whole && trunc(-x) == -whole;
  out[3] = rint(x) == whole && rint(x + 1) == whole + 2;
  out[4] = round(x) == whole + 1 && round(-x) == -whole - 1;
  out[5] = convert_long_rtp(x) == whole + 1 && convert_long_rtn(-x) == -whole - 1;
  out[6] = as_long(ceil(small)) == LONG_MIN && as_long(trunc(small)) == LONG_MIN;
  out[7] = as_long(rint(small)) == LONG_MIN && as_long(floor(-small)) == 0;
}
