//! What drivers do that Vulkan has no query for. A driver that is not listed gets only what the
//! specification promises.

use ash::vk;

use super::instance::Gpu;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Quirks: u32 {
        /// `Fma` rounds once. Vulkan also allows a multiplication and an addition.
        const FUSED_FMA = 1 << 0;
        /// Double division and square root are correctly rounded. Vulkan asks only for the
        /// accuracy of floats.
        const EXACT_DOUBLE_DIVISION = 1 << 1;
        /// Shaders are compiled on the queue's thread, when they are first dispatched.
        const COMPILES_LATE = 1 << 2;
        /// A shader's loops end in silence after 65,535 iterations in all.
        const CUTS_LOOPS = 1 << 3;
        /// `Exp2` is within 2 ULP. Vulkan allows an error that grows with the argument.
        const ACCURATE_EXP2 = 1 << 4;
        /// Floats round to nearest even unasked, and asking makes every division an exact, slow one.
        const ROUNDS_UNASKED = 1 << 5;
        /// `x + 0` becomes `x` and `x * 0` becomes 0, whatever the float controls say.
        const FOLDS_ZEROS = 1 << 6;
        /// Sub-groups have one size, ballots and shuffles, and take work-items in the order of their
        /// local index. Vulkan promises no order.
        const PACKS_SUB_GROUPS = 1 << 7;
        /// A load from one address for all work-items may run even if none of them reaches it.
        const SPECULATES_LOADS = 1 << 8;
        /// A fence acts as a barrier, and the group stops when its first work-items finish. So do
        /// ordered atomics, and volatile accesses under Vulkan's memory model.
        const WAITS_AT_FENCES = 1 << 9;
        /// The first dispatch of a pipeline compiles it, which its timestamps would count.
        const TIMES_COMPILATION = 1 << 10;
        /// It still works after its exit handlers have run. NVIDIA's crashes.
        const OUTLIVES_EXIT = 1 << 11;
        /// Integers are multiplied in a unit of their own, as quickly as they are added.
        const SPARE_MULTIPLIER = 1 << 12;
        /// A fence is never signalled for a batch that did not run, so batches need set no event.
        const REPORTS_LOSS = 1 << 13;
        /// The private memory of a whole sub-group lies on the stack of one of the host's threads.
        const STACKS_PRIVATE_MEMORY = 1 << 14;
        /// A shader is a coroutine that stops at each barrier. Hundreds take minutes to compile.
        const SUSPENDS_AT_BARRIERS = 1 << 15;
        /// `Floor`, `Ceil`, `Trunc` and `RoundEven` leave a double above 2^24 as it is.
        const MISROUNDS_DOUBLES = 1 << 16;
    }
}

impl Quirks {
    pub fn of(gpu: &Gpu) -> Self {
        let driver = gpu.properties::<vk::PhysicalDeviceDriverProperties>().driver_id;
        let nvidia = driver == vk::DriverId::NVIDIA_PROPRIETARY;
        let lavapipe = driver == vk::DriverId::MESA_LLVMPIPE;
        let mesa_from =
            |major, minor| gpu.basics.driver_version >= vk::make_api_version(0, major, minor, 0);
        let table = [
            // The hardware has IEEE 754 multiply-add and double division, and the driver uses them.
            (nvidia, Self::FUSED_FMA | Self::EXACT_DOUBLE_DIVISION),
            // It is the hardware's `ex2`.
            (nvidia, Self::ACCURATE_EXP2),
            // Seen in the machine code of driver 580, even for `native_recip`.
            (nvidia, Self::ROUNDS_UNASKED),
            // Seen on an H100. Before Volta, which also brought matrix units, products were slow.
            (nvidia && gpu.has(ash::khr::cooperative_matrix::NAME), Self::SPARE_MULTIPLIER),
            // After a kernel faults on driver 580, the wait for its fence fails.
            (nvidia, Self::REPORTS_LOSS),
            // Kernel tests with odd group sizes show it.
            (nvidia || lavapipe && mesa_from(26, 2), Self::PACKS_SUB_GROUPS),
            // LLVM turns both into the host's instructions.
            (lavapipe, Self::EXACT_DOUBLE_DIVISION),
            // Seen in versions 22.3 and 26.2.
            (lavapipe, Self::TIMES_COMPILATION | Self::OUTLIVES_EXIT | Self::STACKS_PRIVATE_MEMORY),
            // Version 22.3 splits `Fma` in two. Version 26.2 leaves it to the host's instruction.
            (lavapipe && mesa_from(26, 2) && host_has_fma(), Self::FUSED_FMA),
            // Version 22.3 crashes if the process exits during such a compilation. 26.2 does not.
            (lavapipe && !mesa_from(26, 2), Self::COMPILES_LATE),
            // Version 22.3 guards against endless loops in this way. 26.2 does not.
            (lavapipe && !mesa_from(26, 2), Self::CUTS_LOOPS),
            // Seen in version 22.3, and not in 26.2.
            (lavapipe && !mesa_from(26, 2), Self::FOLDS_ZEROS | Self::WAITS_AT_FENCES),
            // Versions 22.3 and 26.2 crash the process if the address is bad.
            (lavapipe, Self::SPECULATES_LOADS),
            // Version 26.2 took over a minute and 2 GB for 341 barriers.
            (lavapipe, Self::SUSPENDS_AT_BARRIERS),
            // Versions 22.3 and 26.2, where a sub-group's doubles overflow the host's widest register.
            (lavapipe, Self::MISROUNDS_DOUBLES),
        ];
        table.into_iter().filter_map(|(applies, quirks)| applies.then_some(quirks)).collect()
    }
}

fn host_has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    return cfg!(target_arch = "aarch64");
}
