// Copies by a whole group. Each work-item moves its share at once, and the wait is a barrier.

#include "sub_group.h"

// The linker picks a mover by the size of the element, and turns every copy into a strided one.
#define MOVER(bytes, Element, to_space, from_space) \
  BUILTIN void __group_copy_##bytes(to_space void *to, const from_space void *from, size_t count, \
                                    size_t to_stride, size_t from_stride) { \
    for (size_t i = item_index(); i < count; i += item_count()) \
      ((to_space Element *)to)[i * to_stride] = ((from_space Element *)from)[i * from_stride]; \
  }

#define BOTH_WAYS(bytes, Element) \
  MOVER(bytes, Element, local, global) \
  MOVER(bytes, Element, global, local)

BOTH_WAYS(1, uchar)
BOTH_WAYS(2, ushort)
BOTH_WAYS(4, uint)
BOTH_WAYS(8, uint2)
BOTH_WAYS(16, uint4)
BOTH_WAYS(32, uint8)
BOTH_WAYS(64, uint16)
BOTH_WAYS(128, ulong16)

GROUP_BUILTIN void wait_group_events(int count, private event_t *events) {
  __scoria_barrier_group();
}
GROUP_BUILTIN void wait_group_events(int count, generic event_t *events) {
  __scoria_barrier_group();
}
