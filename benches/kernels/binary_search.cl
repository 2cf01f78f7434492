// Counts the sorted values that are less than each key.
kernel void binary_search(global uint *out, global const uint *sorted, global const uint *keys,
                          uint n) {
  uint key = keys[get_global_id(0)], low = 0, high = n;
  while (low < high) {
    uint middle = (low + high) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  out[get_global_id(0)] = low;
}
