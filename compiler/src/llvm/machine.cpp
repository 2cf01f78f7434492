// A setting that LLVM's C interface does not reach.

#include "llvm/Target/TargetMachine.h"

extern "C" void scoria_emit_stack_sizes(llvm::TargetMachine *machine) {
  machine->Options.EmitStackSizeSection = true;
}
