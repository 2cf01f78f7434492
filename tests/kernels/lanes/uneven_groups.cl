// Every id, and an exchange through local memory, in groups of 35 by 3.
// global: 70 6
// local: 35 3
// options: -I .
// expect: 0x0bb94e1e
#include "exchange.h"
