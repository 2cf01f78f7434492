// Every id, and an exchange through local memory, in groups of 1 by 64.
// global: 2 128
// local: 1 64
// options: -I .
// expect: 0x4e493580
#include "exchange.h"
