// A branch on an unset variable or on an out-of-range conversion goes one way or the other.
// every: 1
// source only: clang's own optimiser deletes the code around them
int first(int used, int unused) { return used; }

kernel void test(global uint *out) {
  size_t i = get_global_id(0);
  int unset;
  float huge = 1e20f, negative = -5.0f;
  volatile int sink;
  if (unset) sink = 1;
  if ((int)huge > 3) sink = 2;
  if ((uint)negative > 3) sink = 3;
  if ((int)1e20f) sink = 4;
  int never_set;
  out[i] = first(1, never_set);
}
