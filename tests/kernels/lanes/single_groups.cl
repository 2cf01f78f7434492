// Every id, and an exchange through local memory, in groups of 1 by 1.
// global: 100 3
// local: 1 1
// options: -I .
// expect: 0xd5f0514a
#include "exchange.h"
