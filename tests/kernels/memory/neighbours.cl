// Neighbouring accesses may be joined, but not past a store that may overlap them.
// out: 1024
// expect: 0xf3dccc4b

typedef struct __attribute__((aligned(16))) { uint a, b, c, d; } Quad;

kernel void test(global uint *out, global const uint *in) {
    uint id = get_global_id(0);
    global const Quad *source = (global const Quad *)in + id;
    global Quad *quad = (global Quad *)out + id;
    global uint *somewhere = out + 4 * id + (source->a >> 30);
    quad->b = source->d;
    quad->a = source->b;
    *somewhere += 5;
    quad->c = source->c;
    quad->d = quad->a;
    uint first = quad->a;
    *somewhere ^= 0x100;
    quad->b += first + quad->c;
}
