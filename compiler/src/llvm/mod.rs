//! Thin wrappers over LLVM's C interface.
//!
//! [`Value`], [`Type`] and [`Block`] are copyable handles that cannot outlive their [`Context`].
//! A method that is meant for one kind of value or type checks the kind, and panics on another.
//! One rule is left to the caller: a handle must not be used once its value is erased, and passes
//! and linking may erase any value of their module.

mod builder;
mod constant;
mod context;
mod function;
mod generic_pointers;
mod instruction;
mod machine;
mod metadata;
mod module;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};

pub use builder::Builder;
pub use context::Context;
pub use function::{AttributePlace, Block};
pub use instruction::{AtomicOperation, AtomicOrdering};
pub use llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate, LLVMTypeKind as TypeKind, LLVMValueKind as ValueKind,
};
pub use machine::{FileType, TargetMachine};
pub use metadata::Metadata;
pub use module::Module;
pub use types::{DataLayout, Type};
pub use value::Value;

/// Sets LLVM's own command-line options, for the whole process. They can be set only once.
pub fn set_options(options: &[&CStr]) {
    let arguments: Vec<_> =
        [c"scoria-cc"].iter().chain(options).map(|option| option.as_ptr()).collect();
    // SAFETY: the list holds as many C strings as its count says.
    unsafe {
        llvm_sys::support::LLVMParseCommandLineOptions(
            arguments.len() as i32,
            arguments.as_ptr(),
            c"".as_ptr(),
        )
    }
}

/// The text up to its first zero byte.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// # Safety
///
/// `message` must be null or a string that `LLVMDisposeMessage` frees, and not be used again.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller hands over a live message.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        llvm_sys::core::LLVMDisposeMessage(message);
        text
    }
}

/// # Safety
///
/// `start` must be null or point at `length` bytes that live for `'a`.
unsafe fn borrow_bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: the caller vouches for the bytes.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// Walks one of LLVM's lists a step ahead, so that the item just yielded may be erased.
fn walk<T: Copy>(first: Option<T>, next: impl Fn(T) -> Option<T>) -> impl Iterator<Item = T> {
    std::iter::successors(first, move |&item| next(item))
}
