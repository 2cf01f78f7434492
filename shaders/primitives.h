// The functions that have no body: the reader turns each call into one kernel IR operation.
// All else that the library needs, it gets from clang's own built-ins and LLVM's intrinsics.
// A name carries what must stay constant, because LLVM merges calls that differ in an argument.

#pragma once

#define PURE_PRIMITIVE __attribute__((const, nothrow))
#define FOR_EACH_DIMENSION(type, name) \
  PURE_PRIMITIVE type name##_0(void); \
  PURE_PRIMITIVE type name##_1(void); \
  PURE_PRIMITIVE type name##_2(void);

FOR_EACH_DIMENSION(ulong, __scoria_global_id)
FOR_EACH_DIMENSION(ulong, __scoria_global_offset)
FOR_EACH_DIMENSION(ulong, __scoria_global_size)
FOR_EACH_DIMENSION(ulong, __scoria_group_id)
FOR_EACH_DIMENSION(ulong, __scoria_group_count)
FOR_EACH_DIMENSION(uint, __scoria_local_id)
FOR_EACH_DIMENSION(uint, __scoria_local_size)
FOR_EACH_DIMENSION(uint, __scoria_enqueued_local_size)
PURE_PRIMITIVE uint __scoria_work_dimensions(void);

// `local` covers local memory; `group` and `device` cover global memory too, at that scope.
__attribute__((convergent)) void __scoria_barrier_local(void);
__attribute__((convergent)) void __scoria_barrier_group(void);
__attribute__((convergent)) void __scoria_barrier_device(void);
void __scoria_fence_local(void);
void __scoria_fence_group(void);
void __scoria_fence_device(void);

// Between the active work-items of a sub-group; see `SubGroupOp`.
__attribute__((convergent)) ulong __scoria_lanes_ballot(int vote);
__attribute__((convergent)) uint __scoria_lanes_shuffle(uint value, uint lane);
__attribute__((convergent)) void __scoria_lanes_barrier(void);

PURE_PRIMITIVE uint __scoria_umul_high_32(uint, uint);
PURE_PRIMITIVE int __scoria_smul_high_32(int, int);
PURE_PRIMITIVE ulong __scoria_umul_high_64(ulong, ulong);
PURE_PRIMITIVE long __scoria_smul_high_64(long, long);

PURE_PRIMITIVE float __scoria_native_recip(float);
PURE_PRIMITIVE float __scoria_native_rsqrt(float);

// On Vulkan only.
PURE_PRIMITIVE float __scoria_native_exp2(float);
PURE_PRIMITIVE float __scoria_native_log2(float);
PURE_PRIMITIVE float __scoria_native_sin(float);
PURE_PRIMITIVE float __scoria_native_cos(float);

// The buffer that `PrintfFormat` describes.
PURE_PRIMITIVE global uint *__scoria_printf_buffer(void);
