//! The CPU device: native code, vectorised across work-items, with groups spread over threads.

mod executable;
mod hardware;
mod storage;
mod timeline;

use std::sync::Arc;
use std::time::Duration;

use scoria_interface::{
    Code, CpuVariant, Isa, KernelInfo, Layout, MOST_ROWS, SMALL_BUFFER_BYTES, Variant, Workload,
};

use self::executable::NativeKernel;
use self::storage::HostStorage;
use self::timeline::Timeline;
use super::{
    Adapter, Device, DeviceInfo, DeviceResult, Executable, HostSpan, Operation, RangePart, Storage,
    Ticket, Timing, volume,
};

/// The size of group that keeps a few vectors busy and its state in the first-level cache.
const PREFERRED_GROUP: u64 = 256;

/// The host's processor, using no vector unit above `isa_limit`.
pub fn adapter(isa_limit: Option<Isa>) -> Arc<dyn Adapter> {
    let isa = hardware::best_isa().min(isa_limit.unwrap_or(Isa::Avx512));
    Arc::new(CpuAdapter { isa, info: hardware::describe(isa) })
}

struct CpuAdapter {
    isa: Isa,
    info: DeviceInfo,
}

impl Adapter for CpuAdapter {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn open(&self) -> DeviceResult<Arc<dyn Device>> {
        let threads = self.info.compute_units;
        Ok(Arc::new(CpuDevice {
            isa: self.isa,
            threads,
            private_allowance: self.info.memory_bytes / 4,
            timeline: Timeline::new(threads as usize),
        }))
    }

    fn partition(&self, units: u32) -> Option<Arc<dyn Adapter>> {
        Some(Arc::new(Self {
            isa: self.isa,
            info: DeviceInfo { compute_units: units, ..self.info.clone() },
        }))
    }
}

/// With no more than this, scalar code on every thread beats a vector on one.
const MOST_ITEMS_FOR_A_THREAD: u64 = 2;

/// In instructions: of a work-item, and of a whole launch.
const LONG_KERNEL: u64 = 256;
const LIGHT_WORK: u64 = 1 << 24;

/// The time on one core beside which a compilation is short.
const WORTH_A_COMPILATION: Duration = Duration::from_millis(600);

struct CpuDevice {
    isa: Isa,
    threads: u32,
    /// The system would rather end the host than refuse memory.
    private_allowance: u64,
    timeline: Arc<Timeline>,
}

impl CpuDevice {
    fn workload(&self, kernel: &KernelInfo, items: u64) -> Workload {
        let instructions = u64::from(kernel.instruction_count);
        if kernel.has_loops && items <= MOST_ITEMS_FOR_A_THREAD * u64::from(self.threads) {
            Workload::Serial
        } else if !kernel.has_loops
            && instructions >= LONG_KERNEL
            && items < LIGHT_WORK / instructions
        {
            Workload::Light
        } else {
            Workload::Heavy
        }
    }

    fn flat_layout(&self, [width, height, depth]: [u64; 3]) -> Layout {
        let lanes = u64::from(self.isa.lanes());
        let vectors = width.div_ceil(lanes).saturating_mul(height).saturating_mul(depth);
        // Two choices only, as each is another build.
        let most_rows = if vectors >= u64::from(MOST_ROWS * self.threads) { MOST_ROWS } else { 1 };
        let rows = u64::from(most_rows);
        let stacked = height >= rows;
        let tile = if stacked { [lanes, rows] } else { [lanes * rows, 1] };
        Layout::Flat { most_rows, stacked, whole: width % tile[0] == 0 && height % tile[1] == 0 }
    }
}

impl Device for CpuDevice {
    fn allocate(&self, bytes: u64) -> DeviceResult<Arc<dyn Storage>> {
        Ok(Arc::new(HostStorage::allocate(bytes)?))
    }

    fn adopt(&self, host: HostSpan) -> Option<Arc<dyn Storage>> {
        Some(Arc::new(HostStorage::Adopted(host)))
    }

    fn variant(&self, kernel: &KernelInfo, part: &RangePart, largest_buffer: u64) -> Variant {
        let lanes = u64::from(self.isa.lanes());
        let layout = if kernel.observes_groups {
            Layout::Groups(part.group_size)
        } else {
            self.flat_layout(part.extent())
        };
        Variant::Cpu(CpuVariant {
            isa: self.isa,
            layout,
            small_buffers: largest_buffer <= SMALL_BUFFER_BYTES,
            aligned: part.first_global_id[0].is_multiple_of(lanes),
            workload: self.workload(kernel, volume(part.extent())),
        })
    }

    fn choose_group_size(&self, kernel: &KernelInfo, global_size: [u64; 3]) -> [u32; 3] {
        let lanes = u64::from(self.isa.lanes());
        let items = volume(global_size);
        // Leave each thread a group, unless that would leave lanes idle.
        let mut room = if kernel.observes_groups {
            (items / u64::from(self.threads)).clamp(lanes, PREFERRED_GROUP)
        } else {
            PREFERRED_GROUP
        };
        let mut multiple = lanes;
        global_size.map(|size| {
            let divisors = (1..=room.min(size)).rev().filter(|divisor| size % divisor == 0);
            let whole_vectors = divisors.clone().find(|divisor| divisor % multiple == 0);
            let chosen = whole_vectors.or(divisors.clone().next()).unwrap_or(1);
            room /= chosen;
            multiple = 1;
            chosen as u32
        })
    }

    fn load(&self, kernel: &KernelInfo, code: &Code) -> DeviceResult<Arc<dyn Executable>> {
        let Code::Cpu(code) = code else {
            unreachable!("the CPU device asks for CPU variants only")
        };
        Ok(Arc::new(NativeKernel::load(kernel, code, self.private_allowance)?))
    }

    fn specialization_delay(&self) -> Option<Duration> {
        Some(WORTH_A_COMPILATION / self.threads)
    }

    fn submit(&self, operation: Operation, timing: Option<Arc<Timing>>) -> DeviceResult<Ticket> {
        self.timeline.submit(operation, timing)
    }

    fn flush(&self) -> DeviceResult<()> {
        // Work starts when it is submitted.
        Ok(())
    }

    fn poll(&self) -> DeviceResult<Ticket> {
        self.timeline.poll()
    }

    fn wait(&self, ticket: Ticket) -> DeviceResult<()> {
        self.timeline.wait(ticket)
    }
}
