// Conversions to and from the bits of a half, for devices with and without instructions for them.

#pragma once

#include "library.h"

HELPER float half_value_by_steps(uint bits) {
  uint magnitude = bits & 0x7fff;
  uint rebiased = (magnitude << 13) + ((magnitude >= 0x7c00 ? 255 - 31 : 127 - 15) << 23);
  uint value = magnitude < 0x400 ? as_uint((int)magnitude * 0x1p-24f) : rebiased;
  return as_float(value | (bits & 0x8000) << 16);
}

HELPER ushort half_bits_by_steps(float x) {
  uint magnitude = as_uint(x) & 0x7fffffff;
  uint normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // The last place of 0.5 is worth one denormal step, so the addition does the rounding.
  uint denormal = as_uint(as_float(magnitude) + 0.5f) - as_uint(0.5f);
  uint bits = magnitude < as_uint(0x1p-14f) ? denormal : MIN(normal, 0x7c00u);
  return (magnitude > 0x7f800000 ? 0x7e00 : bits) | (as_uint(x) >> 16 & 0x8000);
}

HELPER float half_value(ushort bits) {
  return __target_converts_half ? (float)AS(half, bits) : half_value_by_steps(bits);
}

HELPER ushort half_bits(float x) {
  return __target_converts_half ? AS(ushort, (half)x) : half_bits_by_steps(x);
}

// Cuts a double down to a float whose last bit records what was lost, so that rounding it to a
// half gives what rounding the double would.
HELPER float rounded_to_odd(double x) {
  ulong magnitude = as_ulong(x) & LONG_MAX;
  ulong bounded = MIN(MAX(magnitude, as_ulong(0x1p-30)), as_ulong(0x1p30));
  uint bits = (uint)((bounded - (ulong)(1023 - 127) * (1UL << 52)) >> 29) | (bounded << 35 != 0);
  bits = magnitude == 0 ? 0 : magnitude < as_ulong((double)INFINITY) ? bits
                            : magnitude == as_ulong((double)INFINITY) ? 0x7f800000 : 0x7fc00000;
  return as_float(bits | ((uint)(as_ulong(x) >> 32) & 0x80000000));
}
