// Integers of 128 bits and of odd widths, which clang offers and LLVM makes of its own accord.
// expect: 0x7d70e63c
// source only: SPIR-V has no integers of 128 bits

typedef unsigned _BitInt(128) wide;
typedef struct __attribute__((packed)) { uchar bytes[7]; } Seven;

uint fold(wide x) { return (uint)x ^ (uint)(x >> 32) * 3 ^ (uint)(x >> 64) * 5 ^ (uint)(x >> 96) * 7; }

kernel void test(global uint *out, global const uint *in) {
    uint id = get_global_id(0), shift = id & 127;
    ulong2 halves = as_ulong2(vload4(id, in));
    wide x = (wide)halves.x << 64 | halves.y, y = (x * x >> shift) + 1;
    uint sum = fold(x + y) + fold(x - y) * 3 + fold(x << shift) * 5 + fold((_BitInt(128))x >> shift) * 7;
    sum += (x < y) + 2 * ((_BitInt(128))x <= (_BitInt(128))y) + fold(x / y) + fold((_BitInt(128))x % (_BitInt(128))y);

    unsigned _BitInt(33) odd = halves.x;
    _BitInt(21) small = (_BitInt(21))in[id];
    sum += (uint)((odd * odd + (odd >> 3)) >> 5) + (int)(small / (_BitInt(21))7) + (small < (_BitInt(21))0);

    Seven seven = ((global const Seven *)in)[id], copy = id & 1 ? seven : (Seven){{1, 2, 3}};
    out[id] = sum + copy.bytes[1] + copy.bytes[6];
}
