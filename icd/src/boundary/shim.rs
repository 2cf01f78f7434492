//! Makes C functions out of safe ones.
//!
//! A shim takes its C signature from its slot in the dispatch table. It gathers its arguments into
//! a list, `(first, (second, ()))`, and each parameter of the safe function takes what it needs
//! from the front: a `Handle` one pointer, a `List` a count and a pointer, and so on. Arguments
//! left over are ignored, except that a function that returns a pointer ends in `errcode_ret`.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use opencl_sys::{CL_SUCCESS, cl_int};
use scoria_cl::context::Context;
use scoria_cl::error::catch_panic;
use scoria_cl::process::DefaultFloatMode;
use scoria_cl::{Error, Result};

use super::{Handle, Object};

/// Defines `install`, which fills slots of the dispatch table with shims for safe functions.
///
/// Their parameters are [`Parameter`]s. They return `Result<()>` for a status; `Result<Handle<_>>`
/// or `Result<*mut c_void>` for a pointer; or `(Option<Handle<_>>, Result<()>)` for both at once.
macro_rules! entry_points {
    ($($slot:ident => $function:expr,)+) => {
        pub fn install(table: &mut $crate::boundary::Table) {
            $({
                struct Name;
                impl $crate::boundary::Named for Name {
                    const NAME: &str = stringify!($slot);
                }
                $crate::boundary::Slot::fill(&mut table.dispatch.$slot, Name, $function);
                $crate::boundary::name_slots!(table: $slot);
            })+
        }
    };
}
pub(crate) use entry_points;

/// Defines `install_extensions`, for functions that have no slot. Each is given the type of one.
macro_rules! extension_functions {
    ($($name:ident: $type:ty => $function:expr,)+) => {
        pub fn install_extensions(table: &mut $crate::boundary::Table) {
            $({
                struct Name;
                impl $crate::boundary::Named for Name {
                    const NAME: &str = stringify!($name);
                }
                let mut slot: $type = None;
                $crate::boundary::Slot::fill(&mut slot, Name, $function);
                table.add_extension(stringify!($name), slot.map_or(0, |shim| shim as usize));
            })+
        }
    };
}
pub(crate) use extension_functions;

pub trait Named {
    const NAME: &str;
}

/// A value made from the first of the C `Arguments`. Any C type stands for itself.
pub trait Parameter<Arguments>: Sized {
    type Rest;

    /// # Safety
    /// Pointers among the arguments are null or as OpenCL requires, for the life of the value.
    unsafe fn take(arguments: Arguments) -> Result<(Self, Self::Rest)>;

    /// The context to tell of an error, if this is the first parameter.
    fn context(_: Arguments) -> Option<Arc<Context>> {
        None
    }
}

impl<T, Rest> Parameter<(T, Rest)> for T {
    type Rest = Rest;

    unsafe fn take(arguments: (T, Rest)) -> Result<(T, Rest)> {
        Ok(arguments)
    }
}

impl<T: Object, Rest> Parameter<(*mut c_void, Rest)> for Handle<T> {
    type Rest = Rest;

    unsafe fn take((raw, rest): (*mut c_void, Rest)) -> Result<(Self, Rest)> {
        Ok((Self::lookup(raw)?, rest))
    }

    fn context((raw, _): (*mut c_void, Rest)) -> Option<Arc<Context>> {
        Object::context(&*Self::lookup(raw).ok()?).cloned()
    }
}

/// A handle that may be null.
impl<T: Object, Rest> Parameter<(*mut c_void, Rest)> for Option<Handle<T>> {
    type Rest = Rest;

    unsafe fn take((raw, rest): (*mut c_void, Rest)) -> Result<(Self, Rest)> {
        Ok(((!raw.is_null()).then(|| Handle::lookup(raw)).transpose()?, rest))
    }
}

/// A list of [`Parameter`]s.
pub trait Parameters<Arguments>: Sized {
    /// # Safety
    /// As for [`Parameter::take`].
    unsafe fn take_all(arguments: Arguments) -> Result<Self>;

    fn context(_: Arguments) -> Option<Arc<Context>> {
        None
    }
}

impl<Arguments> Parameters<Arguments> for () {
    unsafe fn take_all(_: Arguments) -> Result<()> {
        Ok(())
    }
}

impl<Arguments, First: Parameter<Arguments>, Others: Parameters<First::Rest>> Parameters<Arguments>
    for (First, Others)
{
    #[inline]
    unsafe fn take_all(arguments: Arguments) -> Result<Self> {
        // SAFETY: the caller's promise covers every argument.
        unsafe {
            let (first, rest) = First::take(arguments)?;
            Ok((first, Others::take_all(rest)?))
        }
    }

    fn context(arguments: Arguments) -> Option<Arc<Context>> {
        First::context(arguments)
    }
}

/// A function that takes the list of parameters `P`.
pub trait Function<P>: Copy {
    type Output;

    fn call(self, parameters: P) -> Self::Output;
}

/// What a safe function returns, in place of the C type `R`.
pub trait Outcome<R> {
    fn split(self) -> (Option<R>, Result<()>);
}

impl Outcome<cl_int> for Result<()> {
    fn split(self) -> (Option<cl_int>, Result<()>) {
        (None, self)
    }
}

impl Outcome<*mut c_void> for Result<*mut c_void> {
    fn split(self) -> (Option<*mut c_void>, Result<()>) {
        (self.as_ref().ok().copied(), self.map(drop))
    }
}

impl<T: Object> Outcome<*mut c_void> for Result<Handle<T>> {
    fn split(self) -> (Option<*mut c_void>, Result<()>) {
        self.map(Handle::publish).split()
    }
}

impl<T: Object> Outcome<*mut c_void> for (Option<Handle<T>>, Result<()>) {
    fn split(self) -> (Option<*mut c_void>, Result<()>) {
        (self.0.map(Handle::publish), self.1)
    }
}

/// The return type of a C function with these `Arguments`.
pub trait Return<Arguments>: Sized {
    /// # Safety
    /// As for [`Parameter::take`].
    unsafe fn deliver(value: Option<Self>, status: cl_int, arguments: Arguments) -> Self;
}

impl<Arguments> Return<Arguments> for cl_int {
    unsafe fn deliver(_: Option<Self>, status: cl_int, _: Arguments) -> Self {
        status
    }
}

impl Return<(*mut cl_int, ())> for *mut c_void {
    unsafe fn deliver(
        value: Option<Self>,
        status: cl_int,
        (errcode, ()): (*mut cl_int, ()),
    ) -> Self {
        if !errcode.is_null() {
            // SAFETY: `errcode_ret` is null or writable.
            unsafe { errcode.write_unaligned(status) };
        }
        value.unwrap_or(null_mut())
    }
}

impl<First, Second, Rest> Return<(First, (Second, Rest))> for *mut c_void
where
    Self: Return<(Second, Rest)>,
{
    unsafe fn deliver(
        value: Option<Self>,
        status: cl_int,
        arguments: (First, (Second, Rest)),
    ) -> Self {
        // SAFETY: the caller's promise covers every argument.
        unsafe { <Self as Return<(Second, Rest)>>::deliver(value, status, arguments.1) }
    }
}

/// A slot of the dispatch table that the function `F` can fill.
pub trait Slot<F, P> {
    fn fill<N: Named>(&mut self, name: N, function: F);
}

/// # Safety
/// As for [`Parameter::take`], and a value of `F` has been passed to [`Slot::fill`].
#[inline]
unsafe fn enter<F, P, Arguments, R>(name: &str, arguments: Arguments) -> R
where
    F: Function<P, Output: Outcome<R>>,
    P: Parameters<Arguments>,
    Arguments: Copy,
    R: Return<Arguments>,
{
    const { assert!(size_of::<F>() == 0, "an entry point captures nothing") };
    let _float_mode = DefaultFloatMode::enter();
    let _span = scoria_cl::trace::span(name);
    // SAFETY: `F` is `Copy` and has no bytes, so this is a copy of the value given to `fill`.
    let function: F = unsafe { std::mem::zeroed() };
    // SAFETY: the caller's promise, and the parameters end with the call.
    let call = || Ok(function.call(unsafe { P::take_all(arguments) }?).split());
    let (value, result) = catch_panic(call).unwrap_or_else(|error| (None, Err(error)));
    let status =
        result.map_or_else(|error| report(name, &error, P::context(arguments)), |()| CL_SUCCESS);
    // SAFETY: the caller's promise.
    unsafe { R::deliver(value, status, arguments) }
}

/// For an entry point that gives no status. An error only makes its message.
pub fn call_for_message<T: Object, R>(
    name: &str,
    raw: *mut c_void,
    function: impl FnOnce(&T) -> Result<R>,
) -> Option<R> {
    let _float_mode = DefaultFloatMode::enter();
    let _span = scoria_cl::trace::span(name);
    let context = || <Handle<T> as Parameter<_>>::context((raw, ()));
    let outcome = catch_panic(|| function(&*Handle::lookup(raw)?));
    outcome.inspect_err(|error| _ = report(name, error, context())).ok()
}

#[cold]
fn report(name: &str, error: &Error, context: Option<Arc<Context>>) -> cl_int {
    let message = format!("{name}: {error}");
    tracing::error!(code = ?error.code(), "{message}");
    if let Some(context) = context {
        context.notify(&message);
    }
    error.code() as cl_int
}

macro_rules! list {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, list!($($rest)*)) };
}

/// Implements [`Function`] and [`Slot`] for each number of arguments up to the number of names.
macro_rules! arities {
    (@one $($A:ident)*) => {
        #[allow(non_snake_case, reason = "each value is named after its type")]
        impl<F: Fn($($A),*) -> O + Copy, O, $($A),*> Function<list!($($A)*)> for F {
            type Output = O;

            #[inline]
            fn call(self, list!($($A)*): list!($($A)*)) -> O {
                self($($A),*)
            }
        }

        #[allow(non_snake_case, reason = "each value is named after its type")]
        impl<F, P, R, $($A: Copy),*> Slot<F, P> for Option<unsafe extern "C" fn($($A),*) -> R>
        where
            F: Function<P, Output: Outcome<R>>,
            P: Parameters<list!($($A)*)>,
            R: Return<list!($($A)*)>,
        {
            fn fill<N: Named>(&mut self, _: N, _: F) {
                unsafe extern "C" fn shim<N: Named, F, P, R, $($A: Copy),*>($($A: $A),*) -> R
                where
                    F: Function<P, Output: Outcome<R>>,
                    P: Parameters<list!($($A)*)>,
                    R: Return<list!($($A)*)>,
                {
                    // SAFETY: the application keeps to OpenCL's rules for pointers.
                    unsafe { enter::<F, P, _, R>(N::NAME, list!($($A)*)) }
                }
                *self = Some(shim::<N, F, P, R, $($A),*>);
            }
        }
    };
    () => { arities!(@one); };
    ($first:ident $($rest:ident)*) => {
        arities!(@one $first $($rest)*);
        arities!($($rest)*);
    };
}

arities!(A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15 A16);
