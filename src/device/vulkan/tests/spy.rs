//! A stand-in for a device's Vulkan functions, which notes what they are given and can make them
//! fail. It is the only check of barriers: the validation layers do not follow device addresses,
//! and lavapipe runs commands one by one.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Range;
use std::slice::from_raw_parts;
use std::sync::LazyLock;

use ash::vk;

use super::shader::{DESTINATION, EXTENT, FIRST_ID, SOURCE, WORDS};
use crate::process::sync::Mutex;

#[derive(Default)]
pub struct Spy {
    real: Option<ash::Device>,
    /// How many calls that can fail succeed before one does.
    pub fault: Option<(usize, vk::Result)>,
    pub barriers: usize,
    pub submissions: usize,
    pub pipelines: usize,
    pub command_buffers: usize,
    pub races: Vec<String>,
    /// Fences are signalled though nothing runs, as they may be on a lost device.
    pub drops_batches: bool,
    /// No fence is signalled, and only a wait of two seconds says that the device is lost.
    pub hides_loss: bool,
    /// An allocation above this size fails.
    pub largest_allocation: Option<u64>,
    addresses: HashMap<vk::Buffer, u64>,
    pushed: Vec<u64>,
    /// What the GPU may be doing at once.
    unordered: Vec<Access>,
}

#[derive(Debug)]
struct Access {
    addresses: Range<u64>,
    writes: bool,
    /// What its batch signals, once that is submitted.
    signal: Option<vk::Fence>,
}

/// Tests take turns, so one serves them all.
static SPY: LazyLock<Mutex<Spy>> = LazyLock::new(Mutex::default);

pub fn with<T>(look: impl FnOnce(&mut Spy) -> T) -> T {
    look(&mut SPY.lock())
}

impl Spy {
    fn command(&mut self, accesses: impl IntoIterator<Item = (u64, u64, bool)>) {
        let earlier = self.unordered.len();
        for (start, bytes, writes) in accesses {
            let access = Access { addresses: start..start + bytes, writes, signal: None };
            let race = self.unordered[..earlier].iter().find(|other| {
                (writes || other.writes)
                    && other.addresses.start < access.addresses.end
                    && access.addresses.start < other.addresses.end
            });
            self.races.extend(race.map(|other| format!("{access:x?} races with {other:x?}")));
            self.unordered.push(access);
        }
    }

    /// Knows the copy shader, and the test shader if it is guarded, linear and not spilled.
    fn dispatch(&mut self) {
        let pushed = self.pushed.clone();
        if let [from, from_row, from_slice, to, to_row, to_slice, element, width, rows, count] =
            pushed[..]
        {
            self.command((0..count / width).flat_map(|row| {
                let (y, z, bytes) = (row % rows, row / rows, width * element);
                let source = (from + y * from_row + z * from_slice, bytes, false);
                [source, (to + y * to_row + z * to_slice, bytes, true)]
            }));
        } else if pushed.len() == WORDS as usize {
            let at = |word: u32| pushed[word as usize] + 4 * pushed[FIRST_ID as usize];
            let bytes = 4 * pushed[EXTENT as usize];
            self.command([(at(SOURCE), bytes, false), (at(DESTINATION), bytes, true)]);
        }
    }

    fn barrier(&mut self, stages: [vk::PipelineStageFlags; 2], memory: &vk::MemoryBarrier) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let writes = Access::SHADER_WRITE | Access::TRANSFER_WRITE;
        if stages.iter().all(|stages| stages.contains(Stage::COMPUTE_SHADER | Stage::TRANSFER))
            && memory.src_access_mask.contains(writes)
            && memory.dst_access_mask.contains(writes | Access::SHADER_READ | Access::TRANSFER_READ)
        {
            self.barriers += 1;
            self.unordered.clear();
        }
    }

    fn submit(&mut self, signal: vk::Fence) {
        self.submissions += 1;
        self.unordered.iter_mut().for_each(|access| _ = access.signal.get_or_insert(signal));
    }

    /// A batch that has run is ordered before all that follows.
    fn look_at(&mut self, fence: vk::Fence) {
        // SAFETY: the fence has just been passed to the same call.
        if unsafe { self.real.as_ref().unwrap().get_fence_status(fence) } == Ok(true) {
            self.unordered.retain(|access| access.signal != Some(fence));
        }
    }

    pub fn has_work_in_flight(&self) -> bool {
        self.unordered.iter().any(|access| access.signal.is_some())
    }

    fn next_fault(&mut self) -> Option<vk::Result> {
        let (calls, result) = self.fault.take()?;
        self.fault = calls.checked_sub(1).map(|calls| (calls, result));
        (calls == 0).then_some(result)
    }
}

/// Replaces functions of `$table`. Those that return `Result` can be made to fail. `$note` runs
/// after the real call.
macro_rules! replace {
    ($table:ident: $($name:ident($($arg:ident: $type:ty),*) $(-> $result:ident)? $(= $note:expr)?;)*) => {$(
        unsafe extern "system" fn $name($($arg: $type),*) $(-> vk::$result)? {
            $(replace!(@fault $result);)?
            let real = with(|spy| spy.real.as_ref().unwrap().$table().$name);
            // SAFETY: the arguments are passed on as they came, and are valid to read.
            unsafe { (real($($arg),*), $(with($note))?).0 }
        }
        $table.$name = $name;
    )*};
    (@fault Result) => {
        if let Some(result) = with(Spy::next_fault) {
            return result;
        }
    };
    (@fault $other:ident) => {};
}

type In<T> = *const T;
type Callbacks<'a> = *const vk::AllocationCallbacks<'a>;

/// Starts watching `real`. The count towards a fault goes on.
pub fn interpose(real: ash::Device) -> ash::Device {
    use vk::*;
    let (mut fp_v1_0, mut fp_v1_2) = (real.fp_v1_0().clone(), real.fp_v1_2().clone());
    replace! { fp_v1_0:
        cmd_copy_buffer(c: CommandBuffer, from: Buffer, to: Buffer, count: u32, rows: In<BufferCopy>) = |spy| {
            let (from, to) = (spy.addresses[&from], spy.addresses[&to]);
            spy.command(from_raw_parts(rows, count as usize).iter().flat_map(|row| {
                [(from + row.src_offset, row.size, false), (to + row.dst_offset, row.size, true)]
            }))
        };
        cmd_fill_buffer(c: CommandBuffer, to: Buffer, offset: u64, bytes: u64, word: u32) =
            |spy| spy.command([(spy.addresses[&to] + offset, bytes, true)]);
        cmd_update_buffer(c: CommandBuffer, to: Buffer, offset: u64, bytes: u64, data: In<c_void>) =
            |spy| spy.command([(spy.addresses[&to] + offset, bytes, true)]);
        cmd_push_constants(c: CommandBuffer, l: PipelineLayout, s: ShaderStageFlags, at: u32, bytes: u32, data: In<c_void>) = |spy| {
            let words = from_raw_parts(data.cast::<[u8; 8]>(), bytes as usize / 8);
            spy.pushed = words.iter().map(|&word| u64::from_le_bytes(word)).collect()
        };
        cmd_dispatch(c: CommandBuffer, x: u32, y: u32, z: u32) = Spy::dispatch;
        cmd_pipeline_barrier(
            c: CommandBuffer, before: PipelineStageFlags, after: PipelineStageFlags, f: DependencyFlags,
            m: u32, memory: In<MemoryBarrier>, b: u32, buffers: In<BufferMemoryBarrier>,
            i: u32, images: In<ImageMemoryBarrier>
        ) = |spy| spy.barrier([before, after], &*memory);
        queue_submit(q: Queue, count: u32, submit: In<SubmitInfo>, f: Fence) -> Result = |spy| spy.submit(f);
        get_fence_status(d: Device, f: Fence) -> Result = |spy| spy.look_at(f);
        wait_for_fences(d: Device, n: u32, f: In<Fence>, all: Bool32, timeout: u64) -> Result;
        create_event(d: Device, i: In<EventCreateInfo>, a: Callbacks, o: *mut Event) -> Result;
        get_event_status(d: Device, e: Event) -> Result;
        reset_event(d: Device, e: Event) -> Result;
        queue_wait_idle(q: Queue) -> Result = |spy| spy.unordered.clear();
        get_pipeline_cache_data(d: Device, c: PipelineCache, n: *mut usize, o: *mut c_void) -> Result;
        reset_fences(d: Device, n: u32, f: In<Fence>) -> Result;
        create_compute_pipelines(
            d: Device, c: PipelineCache, n: u32, i: In<ComputePipelineCreateInfo>, a: Callbacks, o: *mut Pipeline
        ) -> Result = |spy| spy.pipelines += 1;
        map_memory(d: Device, m: DeviceMemory, at: u64, n: u64, f: MemoryMapFlags, o: *mut *mut c_void) -> Result;
        bind_buffer_memory(d: Device, b: Buffer, m: DeviceMemory, at: u64) -> Result;
        create_buffer(d: Device, i: In<BufferCreateInfo>, a: Callbacks, o: *mut Buffer) -> Result;
        create_fence(d: Device, i: In<FenceCreateInfo>, a: Callbacks, o: *mut Fence) -> Result;
        create_query_pool(d: Device, i: In<QueryPoolCreateInfo>, a: Callbacks, o: *mut QueryPool) -> Result;
        create_command_pool(d: Device, i: In<CommandPoolCreateInfo>, a: Callbacks, o: *mut CommandPool) -> Result;
        create_shader_module(d: Device, i: In<ShaderModuleCreateInfo>, a: Callbacks, o: *mut ShaderModule) -> Result;
        create_pipeline_cache(d: Device, i: In<PipelineCacheCreateInfo>, a: Callbacks, o: *mut PipelineCache) -> Result;
        create_pipeline_layout(d: Device, i: In<PipelineLayoutCreateInfo>, a: Callbacks, o: *mut PipelineLayout) -> Result;
        allocate_command_buffers(d: Device, i: In<CommandBufferAllocateInfo>, o: *mut CommandBuffer) -> Result =
            |spy| spy.command_buffers += 1;
        reset_command_pool(d: Device, p: CommandPool, f: CommandPoolResetFlags) -> Result;
        begin_command_buffer(c: CommandBuffer, i: In<CommandBufferBeginInfo>) -> Result;
        end_command_buffer(c: CommandBuffer) -> Result;
        get_query_pool_results(
            d: Device, p: QueryPool, at: u32, n: u32, bytes: usize, o: *mut c_void, stride: u64, f: QueryResultFlags
        ) -> Result;
    }
    unsafe extern "system" fn allocate(
        d: Device,
        i: In<MemoryAllocateInfo>,
        a: Callbacks,
        o: *mut DeviceMemory,
    ) -> Result {
        // SAFETY: the arguments are passed on as they came, and are valid to read.
        with(|spy| unsafe {
            let is_large = spy.largest_allocation.is_some_and(|most| (*i).allocation_size > most);
            let refusal = is_large.then_some(Result::ERROR_OUT_OF_DEVICE_MEMORY);
            let real = spy.real.as_ref().unwrap().fp_v1_0().allocate_memory;
            spy.next_fault().or(refusal).unwrap_or_else(|| real(d, i, a, o))
        })
    }
    unsafe extern "system" fn submit(q: Queue, count: u32, i: In<SubmitInfo>, f: Fence) -> Result {
        let count = if with(|spy| spy.drops_batches) { 0 } else { count };
        let f = if with(|spy| spy.hides_loss) { Fence::null() } else { f };
        // SAFETY: the arguments are passed on as they came, or with fewer batches or no fence.
        unsafe { queue_submit(q, count, i, f) }
    }
    unsafe extern "system" fn wait(
        d: Device,
        n: u32,
        f: In<Fence>,
        all: Bool32,
        nanoseconds: u64,
    ) -> Result {
        match (with(|spy| spy.hides_loss), nanoseconds) {
            (true, ..2_000_000_000) => Result::TIMEOUT,
            (true, _) => Result::ERROR_DEVICE_LOST,
            // SAFETY: the arguments are passed on as they came.
            (false, _) => unsafe { wait_for_fences(d, n, f, all, nanoseconds) },
        }
    }
    (fp_v1_0.allocate_memory, fp_v1_0.queue_submit, fp_v1_0.wait_for_fences) =
        (allocate, submit, wait);
    replace! { fp_v1_2:
        get_buffer_device_address(d: Device, query: In<BufferDeviceAddressInfo>) -> DeviceAddress = |spy| {
            let address = spy.real.as_ref().unwrap().get_buffer_device_address(&*query);
            spy.addresses.insert((*query).buffer, address);
        };
    }
    let (fp_v1_1, fp_v1_3) = (real.fp_v1_1().clone(), real.fp_v1_3().clone());
    let watched = ash::Device::from_parts_1_3(real.handle(), fp_v1_0, fp_v1_1, fp_v1_2, fp_v1_3);
    with(|spy| *spy = Spy { real: Some(real), fault: spy.fault, ..Spy::default() });
    watched
}
