// Pointers of every space are kept in memory, compared and subtracted.
// expect: 0x51856689

typedef struct {
    char pad;
    private uint *own;
    local uint *shared;
    global const uint *far;
} Pointers;

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
    local Pointers published[64];
    uint id = get_global_id(0), lane = get_local_id(0), values[4] = {id, 2 * id, 3, 4};
    Pointers list[5];
    for (uint i = 0; i < 5; i++)
        list[(i + id) % 5] = (Pointers){0, i == 4 ? 0 : values + i, scratch + lane + i, in + id + i};
    scratch[lane] = in[id];
    scratch[lane + 64] = lane;
    published[lane] = list[in[id] % 5];
    barrier(CLK_LOCAL_MEM_FENCE);
    Pointers mine = list[(in[id] >> 8) % 5], theirs = published[63 - lane];
    if (mine.own) *mine.own += 1000;
    out[id] = values[id % 4] + *theirs.shared + *theirs.far + (mine.shared - theirs.shared) +
              2 * (mine.far < theirs.far) + sizeof(Pointers);
}
