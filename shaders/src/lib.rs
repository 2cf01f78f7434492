//! Scoria's device code in OpenCL C, as LLVM bitcode.
//!
//! The built-in library is cut into small pieces, so that a build reads only those that it calls.
//! Each `.cl` file under `builtins/` and `images/` is a piece, or one for each type if its first
//! line is `// For each T: float double`. One more piece holds the math that comes from libclc.
//!
//! Functions that work lane by lane are written for scalars only, with private pointers. The
//! compiler derives the other overloads.

#![forbid(unsafe_code)]

// `PIECES` holds the bitcode, and `SYMBOLS` the piece of each function, sorted by name.
include!(concat!(env!("OUT_DIR"), "/index.rs"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece(usize);

impl Piece {
    /// The piece that defines the function with this mangled name.
    pub fn defining(symbol: &str) -> Option<Self> {
        let found = SYMBOLS.binary_search_by_key(&symbol, |&(name, _)| name).ok()?;
        Some(Self(SYMBOLS[found].1))
    }

    pub fn bitcode(self) -> &'static [u8] {
        PIECES[self.0]
    }
}
