//! The caller's floating-point mode. Rust, the C library and Vulkan drivers all assume the default
//! one: under another they round differently, or trap. New threads inherit the mode as well.

use std::arch::asm;

/// Round to nearest, keep denormals, trap nothing: in MXCSR and in the x87 control word.
const DEFAULT: Mode = Mode { sse: 0x1f80, x87: if cfg!(windows) { 0x27f } else { 0x37f } };

/// The bits of MXCSR that record exceptions.
const SSE_FLAGS: u32 = 0x3f;

#[derive(Clone, Copy, PartialEq)]
struct Mode {
    sse: u32,
    x87: u16,
}

/// Puts the thread in the default mode until it is dropped.
pub struct DefaultFloatMode {
    theirs: Mode,
}

impl DefaultFloatMode {
    /// `None` if the thread is in that mode already.
    #[inline]
    pub fn enter() -> Option<Self> {
        let mut theirs = DEFAULT;
        // SAFETY: each instruction stores to a place of its size.
        unsafe {
            asm!(
                "stmxcsr [{}]",
                "fnstcw [{}]",
                in(reg) &raw mut theirs.sse,
                in(reg) &raw mut theirs.x87,
                options(nostack, preserves_flags),
            );
        }
        (Mode { sse: theirs.sse & !SSE_FLAGS, ..theirs } != DEFAULT).then(|| {
            set(DEFAULT);
            Self { theirs }
        })
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        set(self.theirs);
    }
}

#[cold]
fn set(mode: Mode) {
    // SAFETY: the mode is the default one, or the caller's own just before control returns there.
    // An x87 exception that is on record would trap as soon as it is unmasked, so those are cleared.
    unsafe { asm!("fnclex", "ldmxcsr [{}]", "fldcw [{}]", in(reg) &mode.sse, in(reg) &mode.x87) };
}
