// Work-items store bytes and shorts into the same words, in local and in global memory.
// expect: 0x61785c46
kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint i = get_global_id(0), l = get_local_id(0);
  local uchar *bytes = (local uchar *)scratch;
  local ushort *shorts = (local ushort *)(scratch + 16);
  scratch[l] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  bytes[l] = in[i] >> 13;
  shorts[63 - l] = in[i] >> 9;
  barrier(CLK_LOCAL_MEM_FENCE);
  global uchar *first = (global uchar *)out + i;
  *first = 0xff;
  barrier(CLK_GLOBAL_MEM_FENCE);
  *first = bytes[l ^ 5] + scratch[l];
  ((global ushort *)(out + 64))[i] = shorts[l] + scratch[l % 16];
}
