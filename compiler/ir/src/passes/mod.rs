//! Lowering that both back ends need, one pass a file.
