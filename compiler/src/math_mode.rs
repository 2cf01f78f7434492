//! The floating-point freedoms and promises that a program was built with.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MathMode {
    /// `-cl-unsafe-math-optimizations`, which `-cl-fast-relaxed-math` implies.
    pub relaxed: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub exact_divide_sqrt: bool,
}
