// The selections, which integers and floating-point types share.

#pragma once

BUILTIN T bitselect(T x, T y, T mask) {
  Unsigned bits = AS(Unsigned, x) ^ ((AS(Unsigned, x) ^ AS(Unsigned, y)) & AS(Unsigned, mask));
  return AS(T, bits);
}

BUILTIN T select(T x, T y, Signed condition) { return condition ? y : x; }
BUILTIN T select(T x, T y, Unsigned condition) { return condition ? y : x; }
BUILTIN T __lane_select(T x, T y, Signed condition) { return condition < 0 ? y : x; }
BUILTIN T __lane_select(T x, T y, Unsigned condition) { return (Signed)condition < 0 ? y : x; }
