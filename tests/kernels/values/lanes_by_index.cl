// Vector elements chosen at run time, and vectors seen as other shapes.
// expect: 0x188e352d

kernel void test(global uint *out, global const uint *in) {
    uint id = get_global_id(0), pick = in[id] >> 16;
    uint8 words = vload8(id / 2, in);
    short16 shorts = as_short16(words);
    shorts[pick % 16] = shorts[(pick >> 4) % 16] + id;
    char3 three = as_char4(words[id % 8]).wzx;
    three[pick % 3] = 9;
    ulong4 longs = as_ulong4(shorts);
    float2 floats = convert_float2(as_short2(words.s3));
    floats[id & 1] *= 2;
    out[id] = (longs[id % 4] >> 13) + three[id % 3] + (int)floats[pick & 1] +
              as_uchar16(longs.hi)[pick >> 12];
}
