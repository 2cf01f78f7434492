//! A kernel's machine code, mapped and launched.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use memmap2::{Mmap, MmapMut};
use scoria_interface::{Call, CpuCode, Entry, Grid, KernelInfo};

use crate::device::host::runs;
use crate::device::workers::{STACK_BYTES, Workers};
use crate::device::{DeviceError, DeviceResult, Executable, Launch, volume};

/// What a kernel may take of the stack of one of the application's threads.
const BORROWED_STACK_BYTES: u64 = 16 << 10;

/// A thread keeps this much memory between launches; more goes back to the system.
const KEPT_SCRATCH_BYTES: usize = 16 << 20;

/// Work-items times instructions that take about as long as handing a launch to another thread.
const TINY_WORK: u64 = 100_000;

pub struct NativeKernel {
    image: Mmap,
    entry: usize,
    unit: [u32; 3],
    scratch_bytes: usize,
    /// So many threads can have their scratch memory at once.
    most_threads: u64,
    stack_bytes: u64,
    /// The instructions that a work-item runs at most, if the kernel has no loop.
    length: Option<u32>,
    /// The picoseconds that a unit took one thread in the last launch.
    unit_time: AtomicU64,
}

impl Executable for NativeKernel {}

impl NativeKernel {
    /// `allowance` is for the private memory of all threads together.
    pub fn load(kernel: &KernelInfo, code: &CpuCode, allowance: u64) -> DeviceResult<Self> {
        let most_threads = allowance / code.scratch_bytes.max(1);
        // A launch that found no memory would lose the device.
        let is_refused = |bytes| bytes > KEPT_SCRATCH_BYTES && MmapMut::map_anon(bytes).is_err();
        if most_threads == 0 || is_refused(code.scratch_bytes as usize) {
            return Err(DeviceError::OutOfResources(format!(
                "a group of {} needs {} bytes of private memory",
                kernel.name, code.scratch_bytes
            )));
        }
        if code.stack_bytes > STACK_BYTES as u64 / 2 {
            return Err(DeviceError::OutOfResources(format!(
                "the kernel needs {} bytes of stack",
                code.stack_bytes
            )));
        }
        let image = MmapMut::map_anon(code.image.len()).and_then(|mut image| {
            image.copy_from_slice(&code.image);
            image.make_exec()
        });
        Ok(Self {
            image: image.map_err(|error| {
                DeviceError::OutOfResources(format!("cannot map the kernel: {error}"))
            })?,
            entry: code.entry as usize,
            unit: code.unit,
            scratch_bytes: code.scratch_bytes as usize,
            most_threads,
            stack_bytes: code.stack_bytes,
            length: (!kernel.has_loops).then_some(kernel.instruction_count),
            unit_time: AtomicU64::new(u64::MAX),
        })
    }

    pub fn of(launch: &Launch) -> &Self {
        (&*launch.executable as &dyn Any)
            .downcast_ref()
            .expect("a launch goes to the device that loaded its code")
    }

    pub fn fits_any_stack(&self) -> bool {
        self.stack_bytes <= BORROWED_STACK_BYTES
    }

    /// The launch is sure to be over in microseconds.
    pub fn is_tiny(&self, launch: &Launch) -> bool {
        let work =
            |length| launch.part.extent().into_iter().fold(u64::from(length), u64::saturating_mul);
        self.length.is_some_and(|length| work(length.max(1)) <= TINY_WORK)
    }
}

/// A launch as its threads share it.
struct Running {
    launch: Launch,
    grid: Grid,
    /// The units in each dimension.
    units: [u64; 3],
    out_of_memory: AtomicBool,
}

pub fn run(workers: &Workers, launch: Launch) -> DeviceResult<()> {
    let Launch { range, part, .. } = &launch;
    let grid = Grid {
        first_global_id: part.first_global_id,
        first_group_id: part.first_group,
        extent: part.extent(),
        global_offset: range.offset,
        global_size: range.global_size,
        group_count: range.group_count(),
        enqueued_group_size: range.group_size.map(u64::from),
        work_dimensions: range.dimensions.into(),
    };
    let unit = NativeKernel::of(&launch).unit;
    let units = std::array::from_fn(|d| grid.extent[d].div_ceil(unit[d].into()));
    let count = volume(units);
    let running = Arc::new(Running { launch, grid, units, out_of_memory: AtomicBool::new(false) });

    let kernel = NativeKernel::of(&running.launch);
    let unit_time = kernel.unit_time.load(Ordering::Relaxed);
    let expected = Duration::from_nanos(unit_time.saturating_mul(count) / 1000);
    let (shared, grain) = (running.clone(), count.div_ceil(kernel.most_threads));
    if let Some(time) = workers.spread(count, grain, expected, move |range| shared.run_units(range))
    {
        let picoseconds = time.as_nanos() * 1000 / u128::from(count);
        kernel.unit_time.store(picoseconds.try_into().unwrap_or(u64::MAX), Ordering::Relaxed);
    }

    if running.out_of_memory.load(Ordering::Relaxed) {
        let bytes = kernel.scratch_bytes;
        return Err(DeviceError::OutOfResources(format!(
            "the system refused a thread {bytes} bytes of private memory"
        )));
    }
    Ok(())
}

impl Running {
    fn run_units(&self, range: std::ops::Range<u64>) {
        let kernel = NativeKernel::of(&self.launch);
        // SAFETY: the compiler put a function of this type at this offset.
        let entry: Entry = unsafe { std::mem::transmute(kernel.image[kernel.entry..].as_ptr()) };
        // Local memory comes last, so that a kernel that overruns it finds slack and not our state.
        let local_offset = kernel.scratch_bytes.next_multiple_of(4096);
        let bytes = local_offset + self.launch.local_bytes as usize + (64 << 10);
        let ran = with_scratch(bytes, |scratch| {
            for ([first_x, y, z], count) in runs(self.units, range.clone()) {
                let (block, local) =
                    (self.launch.block.as_ptr(), scratch.wrapping_add(local_offset));
                let call = Call {
                    block,
                    grid: &self.grid,
                    local,
                    scratch,
                    first_x,
                    end_x: first_x + count,
                    y,
                    z,
                };
                // SAFETY: the code was generated for this block and this much memory, and the launch
                // holds the buffers. That the kernel stays inside them is the application's duty.
                unsafe { entry(&call) };
            }
        });
        if ran.is_err() {
            self.out_of_memory.store(true, Ordering::Relaxed);
        }
    }
}

/// Lends `user` page-aligned memory that this thread alone uses.
fn with_scratch(bytes: usize, user: impl FnOnce(*mut u8)) -> std::io::Result<()> {
    thread_local!(static KEPT: RefCell<Option<MmapMut>> = const { RefCell::new(None) });
    // The thread's own storage is gone when an exit handler runs a kernel.
    let kept = KEPT.try_with(RefCell::take).ok().flatten().filter(|memory| memory.len() >= bytes);
    let mut memory = kept.map_or_else(|| MmapMut::map_anon(bytes), Ok)?;
    user(memory.as_mut_ptr());
    if memory.len() <= KEPT_SCRATCH_BYTES {
        _ = KEPT.try_with(|kept| kept.replace(Some(memory)));
    }
    Ok(())
}
