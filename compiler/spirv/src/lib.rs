//! Scoria's SPIR-V back end.
