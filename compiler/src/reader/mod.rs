//! Reads optimised LLVM IR into kernel IR.
