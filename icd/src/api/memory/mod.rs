//! Memory objects.

use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::Code;
use scoria_cl::context::Context;
use scoria_cl::memory::Buffer;

use super::context::ContextObject;
use crate::boundary::{Handle, Object, Pool};

pub struct MemoryObject {
    pub buffer: Arc<Buffer>,
    /// The object whose memory this one uses.
    parent: Option<Handle<MemoryObject>>,
    pub context: Handle<ContextObject>,
    properties: Vec<cl_mem_properties>,
}

impl Object for MemoryObject {
    const NAME: &str = "memory object";
    const INVALID: Code = Code::InvalidMemObject;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<MemoryObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(&self.context.inner)
    }
}
