#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Eight independent chains of multiply-adds on the type T. The factors are a and b.
kernel void arithmetic(global T *out, constant T *factors) {
  T a = factors[0], b = factors[1], x[8], sum = 0;
  for (int c = 0; c < 8; c++)
    x[c] = (get_global_id(0) + c) % 16;
  for (int step = 0; step < STEPS; step++) {
#pragma unroll
    for (int c = 0; c < 8; c++)
      x[c] = x[c] * a + b;
  }
  for (int c = 0; c < 8; c++)
    sum += x[c];
  out[get_global_id(0)] = sum;
}
