// A struct passed by value is a copy, even when the callee also has the original's address.
// every: 1
typedef struct {
  uint words[40];
} Record;

uint change_copy(Record record, uint i) { return ++record.words[i]; }

uint change_original(Record copy, Record *original, uint i) {
  original->words[i] = 1000;
  return copy.words[i];
}

kernel void test(global uint *out, global const uint *in) {
  uint i = in[get_global_id(0)] % 40;
  Record record;
  for (uint k = 0; k < 40; k++) record.words[k] = k;
  bool right = change_copy(record, i) == i + 1 && record.words[i] == i;
  out[get_global_id(0)] = right && change_original(record, &record, i) == i && record.words[i] == 1000;
}
