//! What a device offers, as far as it changes the result of a build.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub kind: TargetKind,
    /// OpenCL C extensions and optional features, named as their macros are.
    pub extensions: Vec<String>,
    pub arithmetic: Arithmetic,
}

impl Target {
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TargetKind {
    Cpu,
    Vulkan,
}

/// The operations that the device does as well as OpenCL asks. For each one that is `false`, the
/// build calls code from `shaders/` in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Arithmetic {
    /// `fma` rounds once, for floats and doubles.
    pub fused_fma: bool,
    /// `floor`, `ceil`, `trunc` and `rint`.
    pub rounding: bool,
    /// Float division and square root are correctly rounded. If not, they are only as good as
    /// Vulkan promises: 2.5 ULP, for divisors from 2^-126 to 2^126.
    pub exact_float_division: bool,
    /// Double division and square root are correctly rounded.
    pub exact_double_division: bool,
    /// Conversions between half and float round to nearest even and keep denormals.
    pub half_conversion: bool,
    /// Float denormals are kept. If not, they may or may not be flushed.
    pub float_denormals: bool,
}
