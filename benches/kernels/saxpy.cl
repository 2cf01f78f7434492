kernel void saxpy(global float *out, global const float *x, global const float *y, float a) {
  int i = get_global_id(0);
  out[i] = a * x[i] + y[i];
}
