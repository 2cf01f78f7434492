// Constants that point at each other, and constants of every shape.
// expect: 0xfd32d2a9
// source only: the translator crashes on it

typedef struct Node {
    char tag;
    constant struct Node *next;
    constant char *name;
    int3 place;
    float weight;
} Node;

constant char letters[] = "abcdefgh";
extern constant Node ring[3];
constant Node ring[3] = {
    {1, &ring[2], letters + 3, (int3)(1, 2, 3), 0.5f},
    {-2, ring, "literal", (int3)(-4), -8.0f},
    {3, ring + 1, 0, (int3)(7, 0, 9), 100.0f},
};
constant ulong4 quads[2] = {(ulong4)(1, 2, 3, 1ul << 40), (ulong4)(5)};

kernel void test(global uint *out, global const uint *in) {
    uint id = get_global_id(0), sum = quads[id & 1].w >> 36;
    constant Node *node = &ring[id % 3];
    for (uint steps = in[id] >> 29; steps > 0; steps--) {
        sum = sum * 31 + node->tag + node->place[steps % 3] + (int)(node->weight * 2);
        if (node->name) sum += node->name[steps % 4];
        node = node->next;
    }
    out[id] = sum + (node - ring);
}
