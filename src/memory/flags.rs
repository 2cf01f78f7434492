//! How a memory object may be used, and where its memory comes from.

use crate::{Result, ensure, error};

bitflags::bitflags! {
    /// With the values of `cl_mem_flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MemoryFlags: u64 {
        const READ_WRITE = 1 << 0;
        const WRITE_ONLY = 1 << 1;
        const READ_ONLY = 1 << 2;
        const USE_HOST_PTR = 1 << 3;
        const ALLOC_HOST_PTR = 1 << 4;
        const COPY_HOST_PTR = 1 << 5;
        const HOST_WRITE_ONLY = 1 << 7;
        const HOST_READ_ONLY = 1 << 8;
        const HOST_NO_ACCESS = 1 << 9;
    }
}

impl MemoryFlags {
    const KERNEL_ACCESS: Self = Self::READ_WRITE.union(Self::WRITE_ONLY).union(Self::READ_ONLY);
    const HOST_ACCESS: Self =
        Self::HOST_WRITE_ONLY.union(Self::HOST_READ_ONLY).union(Self::HOST_NO_ACCESS);
    const SOURCE: Self = Self::USE_HOST_PTR.union(Self::ALLOC_HOST_PTR).union(Self::COPY_HOST_PTR);

    pub fn new(bits: u64) -> Result<Self> {
        let flags = Self::from_bits(bits).ok_or_else(|| {
            error!(InvalidValue, "the memory flags {bits:#x} have an unknown bit")
        })?;
        let exclusive = [
            Self::KERNEL_ACCESS,
            Self::HOST_ACCESS,
            Self::USE_HOST_PTR | Self::ALLOC_HOST_PTR,
            Self::USE_HOST_PTR | Self::COPY_HOST_PTR,
        ];
        for given in exclusive.map(|group| flags & group) {
            ensure!(given.bits().count_ones() <= 1, InvalidValue, "{given:?} exclude each other");
        }
        Ok(flags)
    }

    /// Whether the object is made from memory of the application's.
    pub fn takes_host_memory(self) -> bool {
        self.intersects(Self::USE_HOST_PTR | Self::COPY_HOST_PTR)
    }

    /// Whether the application wants the object to live in host memory.
    pub fn prefers_host(self) -> bool {
        self.intersects(Self::USE_HOST_PTR | Self::ALLOC_HOST_PTR)
    }

    /// The flags of an object that asks for `self` and lies in one that has `parent`.
    pub fn inherit(self, parent: Self) -> Result<Self> {
        ensure!(
            !self.intersects(Self::SOURCE),
            InvalidValue,
            "{:?} can only be inherited from the parent",
            self & Self::SOURCE
        );
        let mut flags = self | parent & Self::SOURCE;
        let groups = [
            (Self::KERNEL_ACCESS, Self::READ_WRITE, Self::empty()),
            (Self::HOST_ACCESS, Self::empty(), Self::HOST_NO_ACCESS),
        ];
        for (group, widest, narrowest) in groups {
            let (own, allowed) = (self & group, parent & group);
            if own.is_empty() {
                flags |= allowed;
            } else {
                ensure!(
                    widest.contains(allowed) || own == allowed || own == narrowest,
                    InvalidValue,
                    "{own:?} allows more than the parent's {allowed:?}"
                );
            }
        }
        Ok(flags)
    }

    pub(crate) fn check_host_access(self, reads: bool, writes: bool) -> Result<()> {
        let mut forbidding = Self::HOST_NO_ACCESS;
        forbidding.set(Self::HOST_WRITE_ONLY, reads);
        forbidding.set(Self::HOST_READ_ONLY, writes);
        ensure!(
            !self.intersects(forbidding),
            InvalidOperation,
            "the memory object was made with {:?}",
            self & forbidding
        );
        Ok(())
    }
}
