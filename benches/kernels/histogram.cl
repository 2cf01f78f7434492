// Groups have 256 items, one for each bin.
kernel void histogram(global uint *bins, global const uchar *bytes, int n) {
  local uint counts[256];
  int l = get_local_id(0);
  counts[l] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    atomic_inc(&counts[bytes[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[l], counts[l]);
}
