// Plain C that LLVM turns into intrinsics: overflow tests, saturation, byte swaps, rotations,
// three-way comparisons and masks of comparisons.
// expect: 0x64e27fa4

kernel void test(global uint *out, global const uint *in) {
    uint id = get_global_id(0), a = in[id], b = in[id + 256] >> (id & 31), sum = 0;
    ulong big = (ulong)a << (id & 31) | b, other = (ulong)b * (id | 1);
#define MIX(x) sum = sum * 31 + (uint)(x)
    MIX(a + b < a ? ~0u : a + b);
    MIX(a > b ? a - b : 0);
    MIX((ulong)a * b > 0xffffffff);
    MIX(big != 0 && big * other / big != other);
    int wide = (char)a + (char)b;
    MIX(wide > 127 ? 127 : wide < -128 ? -128 : wide);
    long longer = (long)(int)a - (int)(b << 3);
    MIX(longer > INT_MAX ? INT_MAX : longer < INT_MIN ? INT_MIN : longer);
    MIX(a >> 24 | (a >> 8 & 0xff00) | (a << 8 & 0xff0000) | a << 24);
    MIX(as_ulong(as_uchar8(big).s76543210) >> 20);
    MIX((ushort)((ushort)a << 8 | (ushort)a >> 8));
    MIX(big << (b & 63) | big >> (-b & 63));
    MIX(((int)a > (int)b) - ((int)a < (int)b));
    MIX((big > other) - (big < other));
    MIX((short)a < 0 ? -(short)a : (short)a);
    MIX((b & (b - 1)) == 0);
    uchar16 bytes = as_uchar16(vload4(id, in));
    MIX(any(bytes == (uchar)id) + 2 * all(bytes > (uchar)8));
    out[id] = sum;
}
