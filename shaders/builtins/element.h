// For files that are compiled once for each type `T`: its width, and the integers as wide.

#pragma once

#include "library.h"

#define BITS_char 8
#define BITS_uchar 8
#define BITS_short 16
#define BITS_ushort 16
#define BITS_half 16
#define BITS_int 32
#define BITS_uint 32
#define BITS_float 32
#define BITS_long 64
#define BITS_ulong 64
#define BITS_double 64
#define BITS JOIN(BITS_, T)

#if BITS == 8
#define Signed char
#elif BITS == 16
#define Signed short
#elif BITS == 32
#define Signed int
#else
#define Signed long
#endif
#define Unsigned JOIN(u, Signed)

#define T2 JOIN(T, 2)
#define T3 JOIN(T, 3)
#define T4 JOIN(T, 4)
#define T8 JOIN(T, 8)
#define T16 JOIN(T, 16)
