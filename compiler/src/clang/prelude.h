// Comes before every program.

#pragma clang system_header

#define CL_VERSION_3_1 310

#include "opencl-c-base.h"
