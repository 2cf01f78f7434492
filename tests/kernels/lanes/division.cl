// Division by varying numbers is exact at the ends of each type's range.
// expect: 0xe0a16975
kernel void test(global uint *out, global const uint *in) {
  uint i = get_global_id(0), a = i & 1 ? in[i] : ~(i / 2 % 4), b = in[i + 1] >> i % 32 | 1;
  int c = i & 2 ? INT_MIN + 1 : a;
  out[i] = a / b * 3 + a % b + c / (int)b * 5 + c % (int)-b + (ushort)a / (ushort)b +
           (char)a % (char)b + upsample(a, b) / b + (long)c * c % (int)b;
}
