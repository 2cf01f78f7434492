// Every id, and an exchange through local memory, in groups of 3 by 5 by 2.
// global: 12 10 2
// local: 3 5 2
// options: -I .
// expect: 0x863acda8
#include "exchange.h"
