// Work-item functions, barriers and fences.

#include "sub_group.h"

#define BY_DIMENSION(name, primitive, otherwise) \
  BUILTIN size_t name(uint dimension) { \
    return dimension == 0   ? primitive##_0() \
           : dimension == 1 ? primitive##_1() \
           : dimension == 2 ? primitive##_2() \
                            : otherwise; \
  }

BY_DIMENSION(get_global_id, __scoria_global_id, 0)
BY_DIMENSION(get_global_offset, __scoria_global_offset, 0)
BY_DIMENSION(get_global_size, __scoria_global_size, 1)
BY_DIMENSION(get_group_id, __scoria_group_id, 0)
BY_DIMENSION(get_num_groups, __scoria_group_count, 1)
BY_DIMENSION(get_local_id, __scoria_local_id, 0)
BY_DIMENSION(get_local_size, __scoria_local_size, 1)
BY_DIMENSION(get_enqueued_local_size, __scoria_enqueued_local_size, 1)

BUILTIN uint get_work_dim(void) { return __scoria_work_dimensions(); }

HELPER size_t global_index(uint dimension) {
  return get_global_id(dimension) - get_global_offset(dimension);
}

BUILTIN size_t get_global_linear_id(void) {
  return (global_index(2) * get_global_size(1) + global_index(1)) * get_global_size(0) +
         global_index(0);
}

BUILTIN size_t get_local_linear_id(void) { return item_index(); }

HELPER bool covers_global(cl_mem_fence_flags flags) {
  return flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE);
}

GROUP_BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  if (!covers_global(flags)) __scoria_barrier_local();
  else if (leaves_group(scope)) __scoria_barrier_device();
  else __scoria_barrier_group();
}

GROUP_BUILTIN void work_group_barrier(cl_mem_fence_flags flags) {
  work_group_barrier(flags, memory_scope_work_group);
}

GROUP_BUILTIN void barrier(cl_mem_fence_flags flags) { work_group_barrier(flags); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
  if (order == memory_order_relaxed) return;
  if (!covers_global(flags)) __scoria_fence_local();
  else if (leaves_group(scope)) __scoria_fence_device();
  else __scoria_fence_group();
}

// Programs pass data between groups with these, so they reach the whole device.
BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_device);
}
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

BUILTIN cl_mem_fence_flags get_fence(const generic void *p) {
  return to_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
BUILTIN cl_mem_fence_flags get_fence(generic void *p) { return get_fence((const generic void *)p); }
