// Copies and fills between all spaces: short and long, aligned or not, overlapping, and of a length
// that differs between work-items.
// expect: 0xc1ebd181

typedef struct { uint words[75]; uchar tail[3]; } Large;
typedef struct { uchar bytes[45]; } Odd;

constant Large preset = {{1, 2, 3, [74] = 9}, {7, 8, 9}};

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
    uint id = get_global_id(0), lane = get_local_id(0);
    Large mine = id & 1 ? preset : ((global const Large *)in)[id % 13];
    if (lane < 3) ((local Large *)scratch)[lane] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    Large theirs = ((local Large *)scratch)[id % 3];
    Odd odd = ((global const Odd *)in)[id % 90];

    uchar *bytes = (uchar *)mine.words;
    __builtin_memcpy(bytes + id % 7, odd.bytes, id % 46);
    __builtin_memmove(bytes + id % 5, bytes + id % 3, id);
    __builtin_memmove(mine.words + id % 2, mine.words + 1, 200);
    __builtin_memset(theirs.words + 3, id, id % 100);
    __builtin_memcpy(theirs.words + 40, mine.words, id % 90);

    uint sum = mine.tail[2] + theirs.tail[id % 3];
    for (uint i = 0; i < 75; i++) sum = sum * 31 + mine.words[i] + 7 * theirs.words[i];
    out[id] = sum;
}
