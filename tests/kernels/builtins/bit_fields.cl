// Bit fields, down to no bits and up to all of them, and reversal.
// options: -I .
// requires: cl_khr_extended_bit_ops
// every: 1
#include "check.h"

kernel void test(global uint *out) {
  START;
  CHECK(bitfield_insert(V(0xffffffffU), 0x12U, V(8U), V(12U)) == 0xfff012ff);
  CHECK(bitfield_insert(V(5L), -2L, V(0U), V(64U)) == -2 && bitfield_insert(V(5), -2, V(32U), V(0U)) == 5);
  CHECK(bitfield_insert(V((char)0), (char)-1, V(6U), V(2U)) == -64);
  CHECK(bitfield_extract_unsigned(V(-1), V(0U), V(32U)) == ~0U && bitfield_extract_unsigned(V(-1), V(7U), V(0U)) == 0);
  CHECK(bitfield_extract_unsigned(V((short)-256), V(4U), V(12U)) == 0xff0);
  CHECK(bitfield_extract_signed(V((uchar)0x70), V(4U), V(3U)) == -1 && bitfield_extract_signed(V((uchar)0x70), V(4U), V(4U)) == 7);
  CHECK(bitfield_extract_signed(V(1UL << 63), V(60U), V(4U)) == -8 && bitfield_extract_signed(V(-1L), V(64U), V(0U)) == 0);
  CHECK(bit_reverse(V((uchar)0x13)) == 0xc8 && bit_reverse(V((short)1)) == SHRT_MIN && bit_reverse(V(6UL)) == 3UL << 61);
  EQUAL_LANES(bitfield_extract_signed(V((uint3)(0x10, 0x80, 0xf0)), V(4U), V(4U)), (int3)(1, -8, -1));
  FINISH;
}
