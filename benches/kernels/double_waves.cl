#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void double_waves(global double *out, global const float *in) {
  int i = get_global_id(0);
  double t = 20.0 * in[i];
  out[i] = exp(-0.1 * t) * sin(t) + cos(t) / sqrt(1.0 + t);
}
