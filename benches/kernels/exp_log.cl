kernel void exp_log(global float *out, global const float *in) {
  int i = get_global_id(0);
  float x = in[i];
  for (int step = 0; step < 4; step++)
    x = log(1.0f + exp(x)) - 0.5f;
  out[i] = x;
}
