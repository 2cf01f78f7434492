// For each T: char uchar short ushort int uint long ulong
// The functions of `cl_khr_extended_bit_ops`.

#include "element.h"

// A shift takes its count modulo the width, so a field of no bits needs a case of its own.
HELPER Unsigned low_bits(uint count) { return count ? (Unsigned)-1 >> (BITS - count) : 0; }

BUILTIN T bitfield_insert(T base, T insert, uint offset, uint count) {
  Unsigned field = low_bits(count) << offset;
  return (base & ~field) | ((Unsigned)insert << offset & field);
}

BUILTIN Unsigned bitfield_extract_unsigned(T base, uint offset, uint count) {
  return (Unsigned)base >> offset & low_bits(count);
}

BUILTIN Signed bitfield_extract_signed(T base, uint offset, uint count) {
  return count ? (Signed)((Unsigned)base << (BITS - offset - count)) >> (BITS - count) : 0;
}

BUILTIN T bit_reverse(T base) { return __builtin_elementwise_bitreverse(base); }
