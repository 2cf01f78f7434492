// Operations on floats that the compiler builds from integer ones, over all kinds of numbers.
// expect: 0x51376dd5
// source only: the translator's clang lacks these built-ins

kernel void test(global uint *out, global const uint *in) {
    uint id = get_global_id(0), bits = in[id];
    uint kinds[] = {bits, bits & 0x807fffff, bits & 0x80000000, (bits & 0x83f80000) | 0x3c000000 | id << 26 & 0x4000000};
    float x = as_float(kinds[id % 4] & 0xfeffffff), eighths = (float)((int)id - 128) / 8;
    int exponent;
    // A device may flush the denormals here.
    uint sum = as_uint(frexp(id % 4 == 1 ? eighths : x, &exponent));
    sum = sum * 31 + exponent;
    sum = sum * 31 + as_uint(ldexp(eighths, (int)(bits >> 24) - 120));
    sum = sum * 31 + as_uint(round(eighths)) + as_uint(round(x));
    float any = id % 16 == 5 ? as_float(bits | 0x7f800000) : id % 16 == 9 ? -INFINITY : x;
    sum = sum * 31 + __builtin_isfpclass(any, 0x90) + 2 * __builtin_isfpclass(any, 0x207) +
          4 * __builtin_isfpclass(any, 0x128);
    out[id] = sum;
}
