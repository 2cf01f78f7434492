// Every id, and an exchange through local memory, in groups of 8 by 8.
// global: 8 32
// local: 8 8
// options: -I .
// expect: 0x4f19fd80
#include "exchange.h"
