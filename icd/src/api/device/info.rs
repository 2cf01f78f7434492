//! `clGetDeviceInfo`.

use std::ptr::null_mut;

use opencl_sys::*;
use scoria_cl::device::{DeviceInfo, DeviceKind};
use scoria_cl::kernel::PRINTF_BUFFER_BYTES;
use scoria_cl::{Result, compiler, image};

use super::{DeviceObject, il, partition};
use crate::api::platform::{self, NAME, PROFILE, RELEASE, name_version};
use crate::api::queue::SUPPORTED_PROPERTIES;
use crate::boundary::{Handle, Info};

const ARGUMENT_BYTES: usize = 4096;
/// Constant memory is global memory, but programs take these two as a guide to what is fast.
const CONSTANT_BUFFER_BYTES: u64 = 64 << 20;
const CONSTANT_ARGUMENTS: u32 = 64;
const PROGRAM_VARIABLE_BYTES: usize = 64 << 20;

// From `cl_ext_float_atomics`, which `opencl-sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Loads and stores, sums and extremes, in global and in local memory.
const ALL_FP_ATOMICS: cl_bitfield = 0b111 | 0b111 << 16;

pub fn get(device: Handle<DeviceObject>, info: Info) -> Result<()> {
    let facts = device.inner.info();
    identity(&device, &info)
        .or_else(|| partitioning(&device, &info))
        .or_else(|| limits(facts, &info))
        .or_else(|| arithmetic(facts, &info))
        .or_else(|| language(facts, &info))
        .or_else(|| il::get(facts, &info))
        .or_else(|| images(&info))
        .or_else(|| absent_features(&info))
        .unwrap_or_else(|| info.unknown())
}

fn identity(device: &DeviceObject, info: &Info) -> Option<Result<()>> {
    let facts = device.inner.info();
    Some(match info.name {
        CL_DEVICE_TYPE => info.value::<cl_device_type>(device.device_type()),
        CL_DEVICE_NAME => info.text(&facts.name),
        CL_DEVICE_VENDOR => info.text(NAME),
        CL_DEVICE_VENDOR_ID => info.value::<cl_uint>(facts.vendor_id),
        CL_DEVICE_PLATFORM => info.value::<cl_platform_id>(platform::raw()),
        CL_DEVICE_PROFILE => info.text(PROFILE),
        CL_DEVICE_VERSION => info.text(platform::version_text(version(facts))),
        CL_DEVICE_NUMERIC_VERSION => info.value::<cl_version>(version(facts)),
        // Programs key their caches on this, so it changes with the compiler.
        CL_DRIVER_VERSION => match compiler::identity() {
            Some(compiler) => info.text(format!("{RELEASE} {compiler}")),
            None => info.text(RELEASE),
        },
        // The form that the specification asks for, with a date that claims nothing.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => info.text("v0000-01-01-00"),
        CL_DEVICE_UUID_KHR => info.array(&facts.uuid),
        CL_DRIVER_UUID_KHR => info.array(&facts.driver_uuid),
        CL_DEVICE_LUID_VALID_KHR => info.flag(false),
        CL_DEVICE_LUID_KHR => info.array(&[0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK_KHR => info.value::<cl_uint>(0),
        CL_DEVICE_PCI_BUS_INFO_KHR => {
            let pci = facts.pci?;
            info.array::<cl_uint>(&[pci.domain, pci.bus, pci.device, pci.function])
        }
        CL_DEVICE_AVAILABLE => info.flag(device.inner.obstacle().is_none()),
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            info.flag(compiler::identity().is_some())
        }
        _ => return None,
    })
}

fn partitioning(device: &Handle<DeviceObject>, info: &Info) -> Option<Result<()>> {
    let made_by = device.partition.as_ref();
    Some(match info.name {
        CL_DEVICE_PARENT_DEVICE => {
            info.value::<cl_device_id>(made_by.map_or(null_mut(), |(parent, _)| parent.raw()))
        }
        CL_DEVICE_PARTITION_TYPE => {
            info.array(made_by.map_or(&[0][..], |(_, properties)| properties))
        }
        CL_DEVICE_REFERENCE_COUNT => {
            info.value::<cl_uint>(made_by.map_or(1, |_| device.reference_count()))
        }
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            info.value::<cl_uint>(device.inner.most_sub_devices())
        }
        CL_DEVICE_PARTITION_PROPERTIES => info.array(if device.inner.most_sub_devices() > 0 {
            &partition::SCHEMES[..]
        } else {
            &[0]
        }),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => info.value::<cl_device_affinity_domain>(0),
        _ => return None,
    })
}

fn limits(facts: &DeviceInfo, info: &Info) -> Option<Result<()>> {
    Some(match info.name {
        CL_DEVICE_MAX_COMPUTE_UNITS => info.value::<cl_uint>(facts.compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => info.value::<cl_uint>(facts.clock_mhz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => info.value::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => {
            info.array(&facts.largest_group_sizes.map(|size| size as usize))
        }
        CL_DEVICE_MAX_WORK_GROUP_SIZE => info.value(facts.largest_group as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            info.value(facts.preferred_group_multiple as usize)
        }
        CL_DEVICE_ADDRESS_BITS => info.value::<cl_uint>(64),
        CL_DEVICE_ENDIAN_LITTLE => info.flag(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => info.flag(false),
        CL_DEVICE_HOST_UNIFIED_MEMORY => info.flag(facts.unified_memory),
        CL_DEVICE_GLOBAL_MEM_SIZE => info.value::<cl_ulong>(facts.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => info.value::<cl_ulong>(facts.largest_allocation),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => info.value::<cl_uint>(facts.base_alignment * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => info.value(size_of::<[cl_long; 16]>() as cl_uint),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => {
            info.value::<cl_device_mem_cache_type>(if facts.cache_bytes > 0 {
                CL_READ_WRITE_CACHE
            } else {
                CL_NONE
            })
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => info.value::<cl_ulong>(facts.cache_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info.value::<cl_uint>(facts.cache_line_bytes),
        CL_DEVICE_LOCAL_MEM_TYPE => info.value::<cl_device_local_mem_type>(match facts.kind {
            DeviceKind::Cpu => CL_GLOBAL,
            DeviceKind::Gpu => CL_LOCAL,
        }),
        CL_DEVICE_LOCAL_MEM_SIZE => info.value::<cl_ulong>(facts.local_bytes.into()),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            info.value::<cl_ulong>(facts.largest_allocation.min(CONSTANT_BUFFER_BYTES))
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => info.value::<cl_uint>(CONSTANT_ARGUMENTS),
        CL_DEVICE_MAX_PARAMETER_SIZE => info.value::<usize>(ARGUMENT_BYTES),
        CL_DEVICE_PRINTF_BUFFER_SIZE => info.value(PRINTF_BUFFER_BYTES as usize),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => info.value(facts.timer_resolution_ns as usize),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES
        | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            info.value(SUPPORTED_PROPERTIES)
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => info.value::<cl_bitfield>(0),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            info.value::<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR)
        }
        CL_DEVICE_SVM_CAPABILITIES => {
            let fine = CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS;
            info.value(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | bit_if(facts.shares_host_memory, fine))
        }
        CL_DEVICE_EXECUTION_CAPABILITIES => info.value::<cl_device_exec_capabilities>(
            CL_EXEC_KERNEL | bit_if(facts.native_kernels, CL_EXEC_NATIVE_KERNEL),
        ),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => info.flag(true),
        // 0 stands for the natural alignment of each type.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => info.value::<cl_uint>(0),
        _ => return None,
    })
}

#[allow(non_upper_case_globals, reason = "OpenCL names them so")]
fn arithmetic(facts: &DeviceInfo, info: &Info) -> Option<Result<()>> {
    let (has_half, has_double) = (facts.target.has("cl_khr_fp16"), facts.target.has("cl_khr_fp64"));
    let basic = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    let arithmetic = facts.target.arithmetic;
    Some(match info.name {
        // Both devices put work-items side by side in their lanes, so a work-item has one lane.
        // Programs size their vectors by either figure, and wider ones only run out of registers.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => {
            info.value::<cl_uint>(1)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            info.value::<cl_uint>(has_half.into())
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            info.value::<cl_uint>(has_double.into())
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => info.value::<cl_bitfield>(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT,
        ),
        // None of the six forms is faster than its products and sums written out.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            info.array::<cl_bool>(&[CL_FALSE; 6])
        }
        CL_DEVICE_HALF_FP_CONFIG => {
            info.value::<cl_device_fp_config>(bit_if(has_half, basic | CL_FP_DENORM))
        }
        CL_DEVICE_SINGLE_FP_CONFIG => info.value::<cl_device_fp_config>(
            basic
                | bit_if(arithmetic.float_denormals, CL_FP_DENORM)
                | bit_if(arithmetic.fused_fma, CL_FP_FMA)
                | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        ),
        CL_DEVICE_DOUBLE_FP_CONFIG => {
            let rest = CL_FP_FMA | CL_FP_DENORM | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
            info.value::<cl_device_fp_config>(bit_if(has_double, basic | rest))
        }
        _ => return None,
    })
}

fn language(facts: &DeviceInfo, info: &Info) -> Option<Result<()>> {
    let has = |feature| facts.target.has(feature);
    let atomics = || {
        CL_DEVICE_ATOMIC_ORDER_RELAXED
            | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
            | bit_if(has("__opencl_c_atomic_order_acq_rel"), CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
            | bit_if(has("__opencl_c_atomic_order_seq_cst"), CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
            | bit_if(has("__opencl_c_atomic_scope_device"), CL_DEVICE_ATOMIC_SCOPE_DEVICE)
            | bit_if(has("__opencl_c_atomic_scope_all_devices"), CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
    };
    let float_atomics = |feature| info.value(bit_if(has(feature), ALL_FP_ATOMICS));
    Some(match info.name {
        // The latest version of which everything is there; later ones have optional parts.
        CL_DEVICE_OPENCL_C_VERSION => info.text(format!("OpenCL C 1.2 {NAME}")),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => info.value::<cl_version>(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let all = [(1, 0), (1, 1), (1, 2), (3, 0), (3, 1)];
            let all = all.into_iter().map(|(major, minor)| make_version(major, minor, 0));
            let known = all.filter(|&language| language <= version(facts));
            info.array(&Vec::from_iter(known.map(|language| name_version("OpenCL C", language))))
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            let features =
                named(facts, "__opencl_c_").map(|name| name_version(name, make_version(3, 0, 0)));
            info.array(&features.collect::<Vec<_>>())
        }
        CL_DEVICE_EXTENSIONS => info.text(extensions(facts).join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            info.array(&platform::with_versions(&extensions(facts)))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => {
            info.value::<cl_device_atomic_capabilities>(atomics())
        }
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            info.value::<cl_device_atomic_capabilities>(atomics() | CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
        }
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => info.value::<cl_bitfield>(0),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => {
            float_atomics("__opencl_c_ext_fp32_global_atomic_add")
        }
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            float_atomics("__opencl_c_ext_fp64_global_atomic_add")
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => info.flag(true),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            info.flag(has("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            info.flag(has("__opencl_c_generic_address_space"))
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            let size = facts.target.sub_group_size;
            info.value::<cl_uint>(size.map_or(0, |size| facts.largest_group.div_ceil(size)))
        }
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            let present = has("__opencl_c_program_scope_global_variables");
            info.value::<usize>(if present { PROGRAM_VARIABLE_BYTES } else { 0 })
        }
        _ => return None,
    })
}

fn images(info: &Info) -> Option<Result<()>> {
    let size = |texels: u64| info.value(texels as usize);
    Some(match info.name {
        CL_DEVICE_IMAGE_SUPPORT => info.flag(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => info.value::<cl_uint>(128),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => info.value::<cl_uint>(64),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            info.value::<cl_uint>(1)
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(image::LARGEST_PLANE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => size(image::LARGEST_VOLUME),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(image::LARGEST_LINE_BUFFER),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(image::MOST_LAYERS),
        _ => return None,
    })
}

fn absent_features(info: &Info) -> Option<Result<()>> {
    Some(match info.name {
        CL_DEVICE_PIPE_SUPPORT | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            info.flag(false)
        }
        CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => info.value::<cl_uint>(0),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            info.value::<cl_bitfield>(0)
        }
        CL_DEVICE_BUILT_IN_KERNELS => info.text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => info.array::<cl_name_version>(&[]),
        _ => return None,
    })
}

fn version(facts: &DeviceInfo) -> cl_version {
    let version = facts.target.version();
    make_version(version / 100, version / 10 % 10, 0)
}

fn extensions(facts: &DeviceInfo) -> Vec<&str> {
    let mut names: Vec<_> = named(facts, "cl_").chain(platform::EXTENSIONS).collect();
    names.extend(facts.pci.map(|_| "cl_khr_pci_bus_info"));
    names
}

/// The language extensions or features whose names start with `prefix`.
fn named<'a>(facts: &'a DeviceInfo, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    facts.target.extensions.iter().map(String::as_str).filter(move |name| name.starts_with(prefix))
}

fn bit_if(condition: bool, bits: cl_bitfield) -> cl_bitfield {
    if condition { bits } else { 0 }
}
