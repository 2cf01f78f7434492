//! Pointer arguments. Only a shim makes these types, so the application vouches for their memory
//! until the entry point returns.

use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::ptr::NonNull;

use opencl_sys::cl_uint;
use scoria_cl::device::HostSpan;
use scoria_cl::{Code, Error, Result, ensure, error};

use super::{Handle, Object, Parameter};

/// An array: a count, then a pointer.
pub struct List<T> {
    count: usize,
    start: *const T,
}

impl<T, Rest> Parameter<(cl_uint, (*const T, Rest))> for List<T> {
    type Rest = Rest;

    unsafe fn take((count, (start, rest)): (cl_uint, (*const T, Rest))) -> Result<(Self, Rest)> {
        Ok((Self { count: count as usize, start }, rest))
    }
}

impl<T, Rest> Parameter<(cl_uint, (*mut T, Rest))> for List<T> {
    type Rest = Rest;

    unsafe fn take((count, (start, rest)): (cl_uint, (*mut T, Rest))) -> Result<(Self, Rest)> {
        Ok((Self { count: count as usize, start }, rest))
    }
}

impl<T> List<T> {
    /// The items. A count without a pointer, or a pointer without a count, is the error `code`.
    pub fn items(&self, code: Code) -> Result<&[T]> {
        match (self.count, self.start.is_null()) {
            (0, true) => Ok(&[]),
            // SAFETY: the application passes `count` items.
            (1.., false) => Ok(unsafe { std::slice::from_raw_parts(self.start, self.count) }),
            (count, _) => {
                Err(Error::new(code, format!("a list of {count} is at {:p}", self.start)))
            }
        }
    }
}

impl List<*mut c_void> {
    /// The objects in a list of handles. A malformed list is `CL_INVALID_VALUE`.
    pub fn handles<T: Object>(&self) -> Result<Vec<Handle<T>>> {
        self.items(Code::InvalidValue)?.iter().map(|&raw| Handle::lookup(raw)).collect()
    }
}

/// Where to store one result, if the application wants it.
pub struct Out<T>(*mut T);

impl<T, Rest> Parameter<(*mut T, Rest)> for Out<T> {
    type Rest = Rest;

    unsafe fn take((place, rest): (*mut T, Rest)) -> Result<(Self, Rest)> {
        Ok((Self(place), rest))
    }
}

impl<T> Out<T> {
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: the application passes room for one value.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// Where to store an array: its room, a pointer, and where to store the full count.
pub struct OutList<T> {
    room: usize,
    start: *mut T,
    count: Out<cl_uint>,
}

impl<T, Rest> Parameter<(cl_uint, (*mut T, (*mut cl_uint, Rest)))> for OutList<T> {
    type Rest = Rest;

    unsafe fn take(
        (room, (start, (count, rest))): (cl_uint, (*mut T, (*mut cl_uint, Rest))),
    ) -> Result<(Self, Rest)> {
        Ok((Self { room: room as usize, start, count: Out(count) }, rest))
    }
}

impl<T> OutList<T> {
    /// How many items fit, if the application wants any.
    pub fn room(&self) -> Option<usize> {
        (!self.start.is_null()).then_some(self.room)
    }

    /// The rule for calls that list things: they ask for the count, or for at least one item.
    pub fn check_request(&self) -> Result<()> {
        ensure!(self.room() != Some(0), InvalidValue, "the list has room for nothing");
        ensure!(
            self.room().is_some() || self.count.is_wanted(),
            InvalidValue,
            "nothing is asked for"
        );
        Ok(())
    }

    /// Stores the count of `items`, and takes from them only as many as fit.
    pub fn set(&self, items: impl ExactSizeIterator<Item = T>) {
        self.count.set(items.len() as cl_uint);
        for (index, item) in (0..self.room().unwrap_or(0)).zip(items) {
            // SAFETY: the application passes room for `room` items.
            unsafe { self.start.add(index).write_unaligned(item) };
        }
    }
}

/// A string that ends in a zero byte.
pub struct Text(*const c_char);

impl<Rest> Parameter<(*const c_char, Rest)> for Text {
    type Rest = Rest;

    unsafe fn take((start, rest): (*const c_char, Rest)) -> Result<(Self, Rest)> {
        Ok((Self(start), rest))
    }
}

impl Text {
    /// `None` for a null pointer.
    pub fn get(&self) -> Option<&CStr> {
        // SAFETY: the application passes a terminated string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

/// Pairs of a name and a value, ending in a zero name.
pub struct Properties<T>(*const T);

impl<T, Rest> Parameter<(*const T, Rest)> for Properties<T> {
    type Rest = Rest;

    unsafe fn take((start, rest): (*const T, Rest)) -> Result<(Self, Rest)> {
        Ok((Self(start), rest))
    }
}

impl<T: Copy + Default + PartialEq + std::fmt::LowerHex> Properties<T> {
    /// Calls `visit` for each pair, and returns the list as given: empty for a null pointer, and
    /// otherwise with its final zero. A repeated name is the error `repeated`.
    pub fn read(
        &self,
        repeated: Code,
        mut visit: impl FnMut(T, T) -> Result<()>,
    ) -> Result<Vec<T>> {
        let mut words = Vec::new();
        if self.0.is_null() {
            return Ok(words);
        }
        loop {
            // SAFETY: the list goes on until a zero name.
            let name = unsafe { self.0.add(words.len()).read_unaligned() };
            if name == T::default() {
                words.push(name);
                return Ok(words);
            }
            if words.iter().step_by(2).any(|&earlier| earlier == name) {
                return Err(Error::new(repeated, format!("the property {name:#x} is given twice")));
            }
            // SAFETY: a value follows each name.
            let value = unsafe { self.0.add(words.len() + 1).read_unaligned() };
            visit(name, value)?;
            words.extend([name, value]);
        }
    }
}

/// A position or a size in three dimensions, which must be given.
impl<Rest> Parameter<(*const usize, Rest)> for [u64; 3] {
    type Rest = Rest;

    unsafe fn take((start, rest): (*const usize, Rest)) -> Result<(Self, Rest)> {
        // SAFETY: the application passes three values.
        let values = unsafe { start.cast::<[usize; 3]>().as_ref() };
        let values = values.ok_or_else(|| error!(InvalidValue, "an origin or a region is null"))?;
        Ok((values.map(|value| value as u64), rest))
    }
}

/// Memory of the application's, whose size follows from the call's other arguments.
pub struct HostPointer(Option<NonNull<u8>>);

impl<Rest> Parameter<(*mut c_void, Rest)> for HostPointer {
    type Rest = Rest;

    unsafe fn take((start, rest): (*mut c_void, Rest)) -> Result<(Self, Rest)> {
        Ok((Self(NonNull::new(start.cast())), rest))
    }
}

impl<Rest> Parameter<(*const c_void, Rest)> for HostPointer {
    type Rest = Rest;

    unsafe fn take((start, rest): (*const c_void, Rest)) -> Result<(Self, Rest)> {
        Ok((Self(NonNull::new(start.cast_mut().cast())), rest))
    }
}

impl HostPointer {
    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    pub fn address(&self) -> u64 {
        self.0.map_or(0, |start| start.as_ptr().expose_provenance() as u64)
    }

    /// Fails if no program can have memory so many bytes on from here.
    pub fn check_reach(&self, bytes: u64) -> Result<()> {
        const ADDRESSES: u64 = 1 << 56;
        let start = self.address();
        let is_possible = start.saturating_add(bytes) <= ADDRESSES;
        ensure!(is_possible, InvalidValue, "{bytes} bytes from {start:#x} are beyond any memory");
        Ok(())
    }

    /// The memory for a command or a memory object to use; `None` for a null pointer.
    ///
    /// # Safety
    /// OpenCL has the application keep these bytes valid for as long as they will be used.
    pub unsafe fn span(&self, bytes: Range<u64>) -> Option<HostSpan> {
        let start = self.0?.map_addr(|start| start.saturating_add(bytes.start as usize));
        // SAFETY: the caller's promise.
        Some(unsafe { HostSpan::new(start, (bytes.end - bytes.start) as usize, None) })
    }

    /// `None` for a null pointer.
    ///
    /// # Safety
    /// OpenCL has the application pass this many bytes.
    pub unsafe fn bytes(&self, count: usize) -> Option<&[u8]> {
        // SAFETY: the caller's promise.
        self.0.map(|start| unsafe { std::slice::from_raw_parts(start.as_ptr(), count) })
    }
}

/// The pointer that an application has its callback given.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: only the application's callback uses the pointer, and OpenCL calls it on any thread.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl<Rest> Parameter<(*mut c_void, Rest)> for UserData {
    type Rest = Rest;

    unsafe fn take((pointer, rest): (*mut c_void, Rest)) -> Result<(Self, Rest)> {
        Ok((Self(pointer), rest))
    }
}

impl UserData {
    pub fn get(self) -> *mut c_void {
        self.0
    }
}
