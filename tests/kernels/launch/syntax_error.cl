// The log has clang's message, with its line and column.
// error: :5:13:
// error: expected ';' after expression
kernel void test(global uint *out) {
  out[0] = 1
}
