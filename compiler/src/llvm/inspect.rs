//! Questions that only the reader asks of LLVM.
