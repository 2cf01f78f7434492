// In arrays of packed structs, some fields are aligned and some are not.
// every: 1
typedef struct __attribute__((packed)) {
  uint4 numbers;
  uint last;
} Words;

typedef struct __attribute__((packed)) {
  uchar tag;
  uint number;
} Odd;

kernel void test(global uint *out) {
  local Words words[64];
  local Odd odd[64];
  uint id = get_local_id(0), other = 63 - id;
  words[id] = (Words){(uint4)(id) + (uint4)(0, 1, 2, 3), ~id};
  odd[id] = (Odd){id, id * 0x01020304};
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = words[other].numbers.w == other + 3 && words[other].last == ~other &&
                          odd[other].tag == other && odd[other].number == other * 0x01020304;
}
