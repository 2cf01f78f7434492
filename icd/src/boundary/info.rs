//! The answer to a `clGet*Info` call.

use std::ffi::c_void;

use opencl_sys::{cl_bool, cl_uint};
use scoria_cl::{Result, bail, ensure};

use super::{Out, Parameter};

/// The last four arguments of a query: its name, and the room, place and size of the answer.
pub struct Info {
    pub name: cl_uint,
    room: usize,
    destination: *mut c_void,
    size: Out<usize>,
}

type Arguments<Rest> = (cl_uint, (usize, (*mut c_void, (*mut usize, Rest))));

impl<Rest> Parameter<Arguments<Rest>> for Info {
    type Rest = Rest;

    unsafe fn take((name, (room, (destination, rest))): Arguments<Rest>) -> Result<(Self, Rest)> {
        // SAFETY: the caller's promise covers every argument.
        let (size, rest) = unsafe { <Out<usize> as Parameter<_>>::take(rest) }?;
        Ok((Self { name, room, destination, size }, rest))
    }
}

impl Info {
    /// The bytes that the application has room for, if it wants the answer.
    pub fn room(&self) -> Option<usize> {
        (!self.destination.is_null()).then_some(self.room)
    }

    /// Answers with one value. Name its C type at the call.
    pub fn value<T: Copy>(&self, value: T) -> Result<()> {
        self.array(&[value])
    }

    pub fn flag(&self, value: bool) -> Result<()> {
        self.value::<cl_bool>(value.into())
    }

    /// Answers with `text` and a zero byte.
    pub fn text(&self, text: impl AsRef<[u8]>) -> Result<()> {
        self.array(&[text.as_ref(), &[0]].concat())
    }

    pub fn array<T: Copy>(&self, values: &[T]) -> Result<()> {
        let bytes = size_of_val(values);
        if let Some(destination) = self.reserve(bytes)? {
            // SAFETY: the application's room holds `bytes`.
            unsafe { destination.cast::<u8>().copy_from(values.as_ptr().cast(), bytes) };
        }
        Ok(())
    }

    /// Reports an answer of this size, and returns the room for it if the application wants it.
    pub fn reserve(&self, bytes: usize) -> Result<Option<*mut c_void>> {
        let (name, room, wanted) = (self.name, self.room, !self.destination.is_null());
        ensure!(
            !wanted || room >= bytes,
            InvalidValue,
            "the answer to {name:#x} has {bytes} bytes, and there is room for {room}"
        );
        self.size.set(bytes);
        Ok(wanted.then_some(self.destination))
    }

    pub fn unknown(&self) -> Result<()> {
        bail!(InvalidValue, "{:#x} is not a query that this call answers", self.name)
    }
}
