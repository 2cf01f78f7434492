// 64-bit atomics carry between their halves and compare all their bits.
// requires: cl_khr_int64_base_atomics cl_khr_int64_extended_atomics
// words: 0xffffff00 0xff 0 -128 0 255 0 256
kernel void test(global ulong *out, global const uint *in, local ulong *scratch) {
  long id = get_global_id(0);
  atom_add(out, 0xffffffffUL);
  atom_min((global long *)out + 1, (id - 128) * (1L << 32));
  atom_max(out + 2, (ulong)id << 32);

  if (get_local_id(0) == 0) scratch[0] = 0xffffffff;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (atom_inc(scratch) == 0xffffffffUL + 63) atom_add(out + 3, 64UL << 32);
}
