//! Kernels and their launches.
