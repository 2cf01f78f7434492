// Lanes that share an atomic each get a different old value, and together they get them all.
// out: 512
// expect: 0x42215a80
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), x = in[i];
  if (x & 4096) atomic_inc(&out[16 + atomic_inc(&out[0])]);
  if (x & 8192) atomic_inc(&out[272 + -atomic_sub(&out[1], 2) / 2]);
  atomic_max((global int *)&out[2], (int)x);
  atomic_min((global int *)&out[3], (int)x);
  if (x & 16384) atomic_xor(&out[4], x);
  if (i % 50 == 0) atomic_or(&out[5], x & x >> 7 & x >> 13);
  atomic_max(&out[6], x);
}
