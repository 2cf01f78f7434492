// Functions that stay calls, with each kind of parameter and result, under divergent control.
// every: 1
#define CALLED __attribute__((noinline))

typedef struct {
  uint words[9];
  uchar tag;
} Record;

CALLED Record make(uint seed) {
  Record record;
  for (uint k = 0; k < 9; k++) record.words[k] = seed + k;
  record.tag = seed;
  return record;
}
CALLED uint take(Record record, uint k) { return ++record.words[k] + record.tag; }
CALLED uint4 turn(uint4 v, bool back) { return back ? v.wzyx : v; }
CALLED uint own_word(global const uint *in) { return in[get_global_id(0)]; }
CALLED void add(uint *to, local const uint *from) { *to += *from; }
CALLED uint swap(local uint *words, uint value) {
  words[get_local_id(0) ^ 1] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  return words[get_local_id(0)];
}

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  uint id = get_local_id(0), x = in[get_global_id(0)], k = x % 9, sum = 0;
  bool right = swap(scratch, id) == (id ^ 1);
  if (x & 0x100) {
    Record record = make(x);
    right &= take(record, k) == x + k + 1 + (uchar)x && record.words[k] == x + k;
  } else {
    right &= turn((uint4)(1, 2, 3, x), k < 4).x == (k < 4 ? x : 1) && own_word(in) == x;
  }
  for (uint n = 0; n < k; n++) add(&sum, scratch + id);
  out[get_global_id(0)] = right && sum == k * (id ^ 1);
}
