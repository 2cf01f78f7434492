// Generic pointers whose space differs between work-items, through calls, loops and memory.
// options: -cl-std=CL3.0
// requires: __opencl_c_generic_address_space
// expect: 0xddcc3356

__attribute__((noinline)) uint *bump(uint *p, uint count) {
    for (uint *end = p + count; p != end; p++) *p = *p * 3 + 1;
    return p - 1;
}

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
    uint id = get_global_id(0), own[2] = {id, 7};
    local uint *shared = scratch + 2 * get_local_id(0);
    shared[0] = in[id];
    shared[1] = 9;
    out[id] = 11;
    uint *choices[4] = {own, shared, out + id, 0}, *p = choices[in[id] >> 30];
    uint kind = (to_private(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_global(p) != 0);
    if (p) *bump(p, to_global(p) ? 1 : 2) += 100;
    *bump(own, 1) ^= 1;
    out[id] += kind + 8 * (p == own) + own[0] + 3 * own[1] + 5 * shared[0] + 7 * shared[1];
}
