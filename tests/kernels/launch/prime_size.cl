// The driver's own group size covers a prime number of items once each, and no more.
// global: 251
// local: any
// options: -DLAST=250
// words: 251 31375 250 0
kernel void test(global uint *out) {
  uint i = get_global_id(0);
  atomic_inc(&out[0]);
  atomic_add(&out[1], i);
  atomic_max(&out[2], i);
  if (i > LAST) out[3] = 1;
}
