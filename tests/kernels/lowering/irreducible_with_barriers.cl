// A loop with barriers has two entries, and one of them is in a divergent loop that has two as well.
// Work-items go round that one a different number of times, and must still meet at each barrier.
// expect: 0xcb938400

#define EXCHANGE(other) \
    scratch[lane] = x; barrier(CLK_LOCAL_MEM_FENCE); x += scratch[other]; barrier(CLK_LOCAL_MEM_FENCE)

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
    uint lane = get_local_id(0), x = in[get_global_id(0)], round = 0;
    if (in[get_group_id(0)] >> 30 & 1) goto first;
top:
    EXCHANGE(63 - lane);
    if (x >> 31) goto second;
first:
    x = x * 1664525 + 1013904223;
    if (x >> 30 == 0) goto bottom;
second:
    x ^= x << 7;
    x += 0x9e3779b9;
    if (x >> 29) goto first;
bottom:
    EXCHANGE(lane ^ 21);
    if (++round < 4) goto top;
    out[get_global_id(0)] = x;
}
