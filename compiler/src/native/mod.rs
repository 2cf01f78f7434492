//! Turns kernel IR into machine code for the CPU device.
