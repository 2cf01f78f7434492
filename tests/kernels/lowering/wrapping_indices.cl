// Indices into local and private arrays that are negative, wrap, or lose their mask to the optimiser.
// expect: 0x0e0c86b7
kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint i = get_global_id(0), l = get_local_id(0), x = in[i], own[24];
  for (uint k = 0; k < 24; k++) own[k] = in[i + k];
  vstore4(vload4(i, in), l, scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
  int back = -(int)(x >> 29);
  uint wrapped = (x >> 28 | 0xc0000000) << 2;
  uint sum = (own + 20)[back - 3] + (scratch + 200)[back * 3 + 1];
  sum += *(uint *)((char *)own + wrapped) + *(local uint *)((local char *)scratch + wrapped + 8);
  sum += ((local uint4 *)scratch)[63 - l].z + ((local ushort *)scratch + 1)[2 * l + 1];
  out[i] = sum + *(uint *)((char *)own + 2 + ((x >> 28) * 4 + 2));
}
