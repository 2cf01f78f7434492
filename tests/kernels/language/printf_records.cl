// Each size of argument, and formats that are chosen or passed on.
// global: 1
// local: 1
// prints: -3 4000000000 -5000000000 x 1.50 text
// prints: 1,2,3 4,5 0.5,1.5,2.5
// prints: even 2
// prints: passed 9
// prints:
// words: 0
int say(constant char *format, int number) { return printf(format, number); }

kernel void test(global uint *out, global const uint *in) {
  printf("%d %u %ld %c %.2f %s\n", -3, 4000000000u, -5000000000l, 'x', 1.5f, "text");
  printf("%v3hhd %v2hd %.1v3hlf\n", (char3)(1, 2, 3), (short2)(4, 5), (float3)(0.5f, 1.5f, 2.5f));
  printf(in[0] % 2 ? "odd %d\n" : "even %d\n", 2);
  out[0] = say("passed %d\n", 9);
  printf("\n");
}
