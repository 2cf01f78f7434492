// A truncated value that one lane of a vector stores leaves the bytes after it alone.
// global: 15
// local: 5
// expect: 0xde2a6e48
kernel void test(global uint *out, global const uint *in) {
  local uint4 records[5];
  uint i = get_global_id(0), l = get_local_id(0);
  records[l] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  ((local ushort *)&records[l])[1] = (int)fabs((char)in[i] * 27.75f);
  out[i] = ((local ulong *)&records[l])[0] >> 24;
}
