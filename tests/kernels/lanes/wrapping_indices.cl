// The idle first lane has an index that wraps, and the ids straddle 2^32.
// offset: 4294967203
// expect: 0xc6b812fc
kernel void test(global uint *out, global const uint *in) {
  size_t id = get_global_id(0);
  uint i = id - get_global_offset(0), x = id >> 32;
  if (i > 0) x += in[i - 1];
  if (i >= 3) x += in[(uint)id + 90];
  out[id - get_global_offset(0)] = x + (uint)id;
}
