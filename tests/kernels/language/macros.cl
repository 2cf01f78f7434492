// The predefined macros, and those from options.
// options: -cl-std=CL1.1 -D PLAIN -DTYPE="unsigned int" -DLETTER='a' -DTEXT=\"b\\\" -cl-fast-relaxed-math
// words: 110 1 1 4 97 98 92 1
// global: 1
// local: 1
// source only: the macros are the driver's
kernel void test(global uint *out) {
  out[0] = __OPENCL_C_VERSION__;
  out[1] = __ENDIAN_LITTLE__ && __FAST_RELAXED_MATH__ && __OPENCL_VERSION__ >= CL_VERSION_3_0;
  out[2] = PLAIN;
  out[3] = sizeof(TYPE);
  out[4] = LETTER;
  out[5] = TEXT[0];
  out[6] = TEXT[1];
#if defined(cl_khr_global_int32_base_atomics) && !defined(cl_intel_subgroups) && !defined(cl_amd_media_ops)
  out[7] = 1;
#endif
}
