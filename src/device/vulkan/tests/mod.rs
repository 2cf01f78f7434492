//! Tests of the device through its trait, on the first usable GPU or else a software driver.

mod failing_queues;
mod faults;
mod imports;
mod model;
mod operations;
mod shader;
mod spy;

use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

use scoria_interface::{Code, KernelInfo};

use self::shader::Style;
use super::adapter::VulkanAdapter;
use super::context::{self, Context};
use super::device::VulkanDevice;
use super::features::Optional;
use super::hazards::{READ, WRITE};
use super::instance::Instance;
use crate::device::*;
use crate::process::sync::{Mutex, MutexGuard};

static ADAPTER: LazyLock<VulkanAdapter> = LazyLock::new(|| {
    let gpus = Instance::gpus().unwrap();
    let usable = gpus.into_iter().filter_map(|gpu| VulkanAdapter::new(gpu, Optional::all()).ok());
    usable.min_by_key(|adapter| adapter.gpu.is_software()).expect("a Vulkan device")
});

/// Tests that call this take turns, as NVIDIA's driver can deadlock when one thread destroys a
/// device while others use theirs.
fn adapter() -> VulkanAdapter {
    static TURN: Mutex<()> = Mutex::new(());
    thread_local!(static HELD: MutexGuard<'static, ()> = TURN.lock());
    HELD.with(|_| ADAPTER.clone())
}

/// A device whose Vulkan calls go through the spy.
fn open_watched(adapter: VulkanAdapter) -> DeviceResult<VulkanDevice> {
    let raw = spy::interpose(context::create_device(&adapter)?);
    VulkanDevice::new(Context::new(adapter, raw)?)
}

/// Host memory that operations keep alive.
#[derive(Clone)]
struct Host(HostSpan);

impl Host {
    fn new(mut bytes: Vec<u8>) -> Self {
        let start = NonNull::new(bytes.as_mut_ptr()).unwrap();
        // SAFETY: the span owns the bytes, and tests look at them only after waiting.
        Self(unsafe { HostSpan::new(start, bytes.len(), Some(Arc::new(bytes))) })
    }

    fn memory(&self) -> Memory {
        Memory::Host(self.0.clone())
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: as in `new`.
        unsafe { std::slice::from_raw_parts(self.0.start().as_ptr(), self.0.bytes()) }
    }
}

/// Bytes with no short period.
fn noise(bytes: u64, seed: u8) -> Vec<u8> {
    let mut noise = vec![0; bytes as usize];
    blake3::Hasher::new().update(&[seed]).finalize_xof().fill(&mut noise);
    noise
}

fn line(memory: Memory, offset: u64) -> Region {
    Region { memory, offset, row_pitch: 0, slice_pitch: 0 }
}

fn copy(source: Memory, destination: Memory, bytes: u64) -> Operation {
    let (source, destination) = (line(source, 0), line(destination, 0));
    Operation::Copy { source, destination, extent: [bytes, 1, 1] }
}

fn upload(device: &dyn Device, bytes: &[u8]) -> DeviceResult<Arc<dyn Storage>> {
    let (host, size) = (Host::new(bytes.to_vec()), bytes.len() as u64);
    let storage = device.allocate(size)?;
    device.submit(copy(host.memory(), Memory::Device(storage.clone()), size), None)?;
    Ok(storage)
}

fn download(device: &dyn Device, storage: &Arc<dyn Storage>, bytes: u64) -> DeviceResult<Vec<u8>> {
    let host = Host::new(vec![0; bytes as usize]);
    device
        .wait(device.submit(copy(Memory::Device(storage.clone()), host.memory(), bytes), None)?)?;
    Ok(host.bytes().to_vec())
}

fn load(device: &dyn Device, style: Style) -> Arc<dyn Executable> {
    let kernel = KernelInfo { instruction_count: 10, ..Default::default() };
    device.load(&kernel, &Code::Vulkan(shader::step(style))).unwrap()
}

fn linear(items: u64, group: u32) -> NdRange {
    NdRange { dimensions: 1, offset: [0; 3], global_size: [items, 1, 1], group_size: [group, 1, 1] }
}

/// The launches of [`shader::step`] over `range`, between buffers at byte offsets.
fn step(
    executable: &Arc<dyn Executable>,
    range: NdRange,
    source: (&Arc<dyn Storage>, u64),
    destination: (&Arc<dyn Storage>, u64),
) -> impl Iterator<Item = Operation> {
    let bytes = 4 * range.global_size.iter().product::<u64>();
    let used = move |(storage, offset): (&Arc<dyn Storage>, u64), access| Use {
        storage: storage.clone(),
        bytes: offset..offset + bytes,
        access,
    };
    let addresses =
        [source, destination].map(|(storage, at)| (storage.address() + at).to_le_bytes());
    range.parts().map(move |part| {
        Operation::Launch(Launch {
            executable: executable.clone(),
            range,
            part,
            block: addresses.as_flattened().into(),
            local_bytes: 0,
            uses: [used(source, READ), used(destination, WRITE)].into(),
            touches_anything: false,
        })
    })
}

/// What [`shader::step`] makes of `bytes`.
fn stepped(bytes: &[u8]) -> Vec<u8> {
    let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    words.flat_map(|word| word.wrapping_mul(3).wrapping_add(1).to_le_bytes()).collect()
}
