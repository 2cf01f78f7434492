// A group copies to local memory and back, with strides and with three-element vectors.
// options: -I .
// global: 64
// out: 512
// every: 1
#include "check.h"

kernel void test(global uint *out, global const uint *in, local uint *scratch) {
  START;
  uint id = get_local_id(0);
  local uint3 triples[100];
  prefetch(in, 64);
  event_t events[2];
  events[0] = async_work_group_strided_copy(scratch, in, 100, 3, 0);
  events[1] = async_work_group_copy(triples, (global const uint3 *)in, 100, 0);
  wait_group_events(2, events);
  CHECK(scratch[99 - id] == in[3 * (99 - id)]);
  EQUAL_LANES(triples[99 - id], vload3(0, in + 4 * (99 - id)));
  barrier(CLK_LOCAL_MEM_FENCE);

  // Ones fill the rest of `out`: its even words, and then its odd ones.
  for (uint i = id; i < 224; i += 64) scratch[i] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t event = async_work_group_strided_copy(out + 64, scratch, 224, 2, 0);
  event = async_work_group_strided_copy(out + 65, scratch, 224, 2, event);
  wait_group_events(1, &event);
  FINISH;
}
