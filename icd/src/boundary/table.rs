//! The two ways in which a loader reaches our functions: a table of ours, or, from version 2 of
//! `cl_khr_icd`, one of its own that it fills by name.

use std::collections::HashMap;

use opencl_sys::cl_icd::cl_icd_dispatch;

/// In two slots that no loader calls, it says that we follow version 2.
const VERSION_2_TAG: usize = u64::from_be_bytes(*b"OPENCL31") as usize;

pub struct Table {
    pub dispatch: cl_icd_dispatch,
    pub addresses: HashMap<&'static str, usize>,
    /// The names that `clGetExtensionFunctionAddress` knows.
    pub extensions: Vec<&'static str>,
}

impl Table {
    /// Each part fills some slots.
    pub fn new(parts: &[fn(&mut Self)]) -> Self {
        // SAFETY: every field is an integer or an optional function.
        let dispatch = unsafe { std::mem::zeroed() };
        let mut table = Self { dispatch, addresses: HashMap::new(), extensions: Vec::new() };
        parts.iter().for_each(|install| install(&mut table));
        // SAFETY: each slot has the size of an address, and neither is ever called.
        unsafe {
            (&raw mut table.dispatch.clGetPlatformIDs).cast::<usize>().write(VERSION_2_TAG);
            (&raw mut table.dispatch.clUnloadCompiler).cast::<usize>().write(VERSION_2_TAG);
        }
        table
    }

    pub fn add_extension(&mut self, name: &'static str, address: usize) {
        self.addresses.insert(name, address);
        self.extensions.push(name);
    }
}

/// Makes slots that have been filled known by their names.
macro_rules! name_slots {
    ($table:ident: $($slot:ident),+) => {
        $($table.addresses.extend($table.dispatch.$slot.map(|slot| (stringify!($slot), slot as usize)));)+
    };
}
pub(crate) use name_slots;
