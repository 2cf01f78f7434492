//! What the host's processor is and has.

use raw_cpuid::{CacheType, CpuId};
use scoria_interface::{Isa, LARGEST_ALIGNMENT, LARGEST_GROUP, Target, TargetKind};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::device::{DeviceInfo, DeviceKind};
use crate::settings::settings;

const EXTENSIONS: [&str; 6] = [
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_fp64",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
];

pub fn best_isa() -> Isa {
    macro_rules! has {
        ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
    }
    if !has!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "movbe") {
        Isa::Sse2
    } else if has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl") {
        Isa::Avx512
    } else {
        Isa::Avx2
    }
}

pub fn describe(isa: Isa) -> DeviceInfo {
    let cpuid = CpuId::new();
    let brand = cpuid.get_processor_brand_string();
    let brand = brand.as_ref().map_or("x86-64", |brand| brand.as_str().trim());
    let is_amd = cpuid.get_vendor_info().is_some_and(|vendor| vendor.as_str() == "AuthenticAMD");
    let caches = cpuid.get_cache_parameters().into_iter().flatten();
    let cache_sizes =
        caches.filter(|cache| cache.cache_type() != CacheType::Instruction).map(|cache| {
            cache.associativity()
                * cache.physical_line_partitions()
                * cache.coherency_line_size()
                * cache.sets()
        });
    let memory_bytes = memory_bytes();
    DeviceInfo {
        kind: DeviceKind::Cpu,
        name: format!("Scoria CPU ({brand})"),
        driver: format!("{isa:?}").to_uppercase(),
        vendor_id: if is_amd { 0x1022 } else { 0x8086 },
        uuid: uuid(brand),
        driver_uuid: uuid(env!("CARGO_PKG_VERSION")),
        pci: None,
        target: Target {
            checks_bounds: settings().checks_bounds,
            ..Target::new(TargetKind::Cpu, isa.arithmetic(), Some(isa.lanes()), EXTENSIONS)
        },
        compute_units: std::thread::available_parallelism()
            .map_or(1, |threads| threads.get() as u32),
        clock_mhz: clock_mhz(),
        memory_bytes,
        largest_allocation: memory_bytes / 2,
        base_alignment: LARGEST_ALIGNMENT,
        cache_bytes: cache_sizes.max().unwrap_or(0) as u64,
        cache_line_bytes: 64,
        local_bytes: 256 << 10,
        largest_private_bytes: 16 << 20,
        largest_group: LARGEST_GROUP,
        largest_group_sizes: [LARGEST_GROUP; 3],
        preferred_group_multiple: isa.lanes(),
        timer_resolution_ns: 1,
        unified_memory: true,
        shares_host_memory: true,
        native_kernels: true,
    }
}

fn uuid(identity: &str) -> [u8; 16] {
    let hash = blake3::derive_key("Scoria CPU device", identity.as_bytes());
    std::array::from_fn(|index| hash[index])
}

/// The machine's memory, or the container's if that is less.
fn memory_bytes() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    )
    .expect("sysinfo supports Linux and Windows");
    system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory())
}

/// The rate of the time-stamp counter, which is the processor's nominal clock. Asking the system
/// instead reads a file for every core, which takes milliseconds.
fn clock_mhz() -> u32 {
    // SAFETY: every x86-64 processor has the instruction.
    let sample = || (std::time::Instant::now(), unsafe { std::arch::x86_64::_rdtsc() });
    let trial = |_| {
        let (start, first_tick) = sample();
        while start.elapsed().as_micros() < 20 {}
        let (end, last_tick) = sample();
        last_tick.wrapping_sub(first_tick) as f64 / (end - start).as_secs_f64() / 1e6
    };
    let mut trials: [f64; 3] = std::array::from_fn(trial);
    trials.sort_by(f64::total_cmp);
    (trials[1] / 100.0).round() as u32 * 100
}
