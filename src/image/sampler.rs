//! How a kernel reads between and beyond an image's texels.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
}

/// In the order of OpenCL's constants, on the host and in kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

impl Addressing {
    pub const ALL: [Self; 5] =
        [Self::None, Self::ClampToEdge, Self::Clamp, Self::Repeat, Self::MirroredRepeat];
}

impl Sampler {
    /// As a sampler constant in OpenCL C.
    pub fn bits(self) -> u32 {
        u32::from(self.normalized) | (self.addressing as u32) << 1 | 0x10 << u32::from(self.linear)
    }
}
