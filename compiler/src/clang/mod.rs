//! OpenCL C to LLVM IR, by clang's front end.

mod arguments;
mod files;

use std::ffi::{CString, c_char};
use std::path::Path;
use std::{ptr, slice};

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use scoria_interface::{Failure, FailureKind, FileUse, Header, Options, Target};

use self::files::{Files, TEXT_LIMIT};
use crate::llvm::{Context, Linkage, Module};
use crate::math_mode::MathMode;

pub struct Source<'a> {
    pub text: &'a [u8],
    pub headers: &'a [Header],
    pub working_directory: &'a Path,
}

/// A module, with the matching fields of [`Built`](scoria_interface::Built).
pub struct Compiled<'c> {
    pub module: Module<'c>,
    pub log: String,
    pub files: Vec<FileUse>,
    pub repeatable: bool,
}

impl<'c> From<Module<'c>> for Compiled<'c> {
    /// For a module that came from no source.
    fn from(module: Module<'c>) -> Self {
        Self { module, log: String::new(), files: Vec::new(), repeatable: true }
    }
}

pub fn compile<'c>(
    context: &'c Context,
    source: Source,
    options: &Options,
    target: &Target,
) -> Result<Compiled<'c>, Failure> {
    if options.version > target.version() {
        let log = "error: OpenCL C 3.1 needs sub-groups, which the device lacks\n";
        return Err(Failure::new(FailureKind::Program, log));
    }
    let mut state = State {
        files: Files::new(source.text, source.headers, source.working_directory),
        log: String::new(),
    };
    let arguments = arguments::arguments(options, target);
    let module =
        if state.files.is_past_limit() { None } else { run(context, &arguments, &mut state) };
    let State { files, log } = state;
    if files.is_past_limit() {
        let message = format!(
            "error: the source and its headers are past the limit of {} MiB\n",
            TEXT_LIMIT >> 20
        );
        return Err(Failure::new(FailureKind::Limit, message));
    }
    let Some(module) = module else { return Err(Failure::new(FailureKind::Program, log)) };

    // C leaves the body of a plain `inline` function to another file, but kernels count on it.
    for function in
        module.functions().filter(|f| f.linkage() == Linkage::LLVMAvailableExternallyLinkage)
    {
        function.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
    }
    MathMode::asked_by(options).record(&module);
    let repeatable = files.is_repeatable()
        && !arguments.iter().any(|argument| files::reads_clock(argument.as_bytes()));
    Ok(Compiled { module, log, files: files.into_uses(), repeatable })
}

fn run<'c>(context: &'c Context, arguments: &[String], state: &mut State) -> Option<Module<'c>> {
    let arguments: Vec<_> =
        arguments.iter().filter_map(|argument| CString::new(argument.as_str()).ok()).collect();
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut host = Host { state, open, log };
    // SAFETY: the strings and the host outlive the call, and the shim keeps no pointer to them.
    // The module that it returns is new.
    unsafe {
        let raw = scoria_clang(
            context.as_raw(),
            pointers.as_ptr(),
            pointers.len(),
            (&raw mut host).cast(),
        );
        (!raw.is_null()).then(|| Module::from_raw(context, raw))
    }
}

struct State<'a> {
    files: Files<'a>,
    log: String,
}

#[repr(C)]
struct HostFile {
    start: *const u8,
    length: usize,
    identity: u64,
}

#[repr(C)]
struct Host<'s, 'a> {
    state: &'s mut State<'a>,
    open: unsafe extern "C" fn(&mut State, *const u8, usize) -> HostFile,
    log: unsafe extern "C" fn(&mut State, *const u8, usize),
}

unsafe extern "C" {
    fn scoria_clang(
        context: LLVMContextRef,
        arguments: *const *const c_char,
        count: usize,
        host: *mut (),
    ) -> LLVMModuleRef;
}

/// The text stays in place until the state is dropped.
///
/// # Safety
/// `path` points to `length` bytes.
unsafe extern "C" fn open(state: &mut State, path: *const u8, length: usize) -> HostFile {
    // SAFETY: the shim passes a live string and its length.
    let path = String::from_utf8_lossy(unsafe { slice::from_raw_parts(path, length) });
    match state.files.open(Path::new(&*path)) {
        Some((identity, text)) => {
            HostFile { start: text.as_ptr(), length: text.len() - 1, identity: identity as u64 }
        }
        None => HostFile { start: ptr::null(), length: 0, identity: 0 },
    }
}

/// # Safety
/// `text` points to `length` bytes.
unsafe extern "C" fn log(state: &mut State, text: *const u8, length: usize) {
    // SAFETY: the shim passes a live string and its length.
    state.log =
        String::from_utf8_lossy(unsafe { slice::from_raw_parts(text, length) }).into_owned();
}
