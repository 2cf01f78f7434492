// A function that is called must have a body.
// error: 'missing' is not defined
uint missing(uint);

kernel void test(global uint *out) { out[0] = missing(1); }
