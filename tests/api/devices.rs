//! The platform, the choice of devices, their queries and sub-devices.

use scoria_tests::commands::*;
use scoria_tests::prelude::*;

fn devices(types: cl_device_type) -> Made<Vec<cl_device_id>> {
    let (mut found, mut count) = ([null_mut(); 16], 99);
    let status = cl!(clGetDeviceIDs(platform().id(), types, 16, found.as_mut_ptr(), &mut count));
    assert_eq!(status == CL_SUCCESS, count > 0);
    if status == CL_SUCCESS { Ok(found[..count as usize].to_vec()) } else { Err(status) }
}

fn device_type(device: cl_device_id) -> cl_device_type {
    info!(cl_device_type, clGetDeviceInfo(device, CL_DEVICE_TYPE)).unwrap()
}

fn types() -> Vec<cl_device_type> {
    devices(CL_DEVICE_TYPE_ALL).unwrap().into_iter().map(device_type).collect()
}

fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn the_cpu_alone_loads_no_vulkan_and_starts_no_thread() {
    Child::new().env("SCORIA_DEVICES", "cpu").run(|| {
        let before = threads();
        assert_eq!(types(), [CL_DEVICE_TYPE_CPU]);
        assert_eq!(devices(CL_DEVICE_TYPE_GPU), Err(CL_DEVICE_NOT_FOUND));
        context_of(&devices(CL_DEVICE_TYPE_DEFAULT).unwrap());
        assert_eq!(threads(), before);
        assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains("libvulkan"));
    });
}

#[test]
fn the_cpu_can_pass_as_a_gpu() {
    Child::new().env("SCORIA_DEVICES", "cpu").env("SCORIA_CPU_TYPE", "gpu").run(|| {
        assert_eq!(types(), [CL_DEVICE_TYPE_GPU]);
        assert_eq!(devices(CL_DEVICE_TYPE_GPU), devices(CL_DEVICE_TYPE_ALL));
        assert_eq!(devices(CL_DEVICE_TYPE_CPU), Err(CL_DEVICE_NOT_FOUND));
    });
}

#[test]
fn the_first_device_named_is_the_default() {
    Child::new().env("SCORIA_DEVICES", "cpu, Vulkan,cpu").run(|| {
        assert_eq!(types()[..2], [CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU]);
        assert_eq!(devices(CL_DEVICE_TYPE_DEFAULT), devices(CL_DEVICE_TYPE_CPU));
    });
    Child::new().env("SCORIA_DEVICES", "vulkan,cpu").run(|| {
        assert_eq!(device_type(devices(CL_DEVICE_TYPE_DEFAULT).unwrap()[0]), CL_DEVICE_TYPE_GPU);
        assert_eq!(devices(CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU).unwrap().len(), 2);
    });
}

#[test]
fn by_default_software_drivers_are_left_out_and_the_cpu_comes_last() {
    Child::new().env("SCORIA_DEVICES", "").run(|| {
        assert_eq!(types().last(), Some(&CL_DEVICE_TYPE_CPU));
        for device in devices(CL_DEVICE_TYPE_ALL).unwrap() {
            let name = info!(String, clGetDeviceInfo(device, CL_DEVICE_NAME)).unwrap();
            assert!(!name.contains("llvmpipe"));
        }
    });
}

#[test]
fn with_no_vulkan_driver_the_cpu_is_the_default() {
    let mut child = Child::new();
    child
        .env("SCORIA_DEVICES", "")
        .env("VK_ICD_FILENAMES", "none.json")
        .env("VK_DRIVER_FILES", "none.json");
    child.run(|| assert_eq!(devices(CL_DEVICE_TYPE_DEFAULT), devices(CL_DEVICE_TYPE_CPU)));
}

#[test]
fn a_device_is_chosen_by_part_of_its_name_or_uuid() {
    let mut child = Child::new();
    child.env("SCORIA_DEVICES", "Scoria CPU").run(|| {
        assert_eq!(types(), [CL_DEVICE_TYPE_CPU]);
        let device = DeviceKind::Cpu.device().id();
        let uuid = info!(Vec<u8>, clGetDeviceInfo(device, CL_DEVICE_UUID_KHR)).unwrap();
        let digits: String = uuid.iter().map(|byte| format!("{byte:02X}")).collect();
        std::fs::write("uuid", format!("{}-{}", &digits[..8], &digits[8..12])).unwrap();
    });
    let uuid = std::fs::read_to_string(child.work_folder().join("uuid")).unwrap();
    child.env("SCORIA_DEVICES", uuid).run(|| assert_eq!(types(), [CL_DEVICE_TYPE_CPU]));
    child.env("SCORIA_DEVICES", "no such thing").run(|| {
        assert_eq!(devices(CL_DEVICE_TYPE_ALL), Err(CL_DEVICE_NOT_FOUND));
    });
}

#[test]
fn bad_requests_for_devices_are_refused() {
    in_child(|| {
        assert_eq!(devices(0), Err(CL_INVALID_DEVICE_TYPE));
        assert_eq!(devices(1 << 20), Err(CL_INVALID_DEVICE_TYPE));
        let (platform, all, mut device) = (platform().id(), CL_DEVICE_TYPE_ALL, null_mut());
        assert_eq!(
            cl!(clGetDeviceIDs(platform, all, 0, &mut device, null_mut())),
            CL_INVALID_VALUE
        );
        assert_eq!(cl!(clGetDeviceIDs(platform, all, 1, null_mut(), null_mut())), CL_INVALID_VALUE);
    });
}

#[test]
fn every_core_query_is_answered_and_names_are_short() {
    on_each_device(|cl| {
        let device = cl.device.id();
        // The numbers between these belong to extensions.
        let queries = (CL_DEVICE_TYPE..=CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS)
            .chain(CL_DEVICE_NUMERIC_VERSION..=CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT)
            .chain(CL_DEVICE_OPENCL_C_FEATURES..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED);
        for query in queries {
            assert!(info!(Vec<u8>, clGetDeviceInfo(device, query)).is_ok(), "{query:#x}");
        }
        for query in [CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION] {
            assert!(info!(String, clGetDeviceInfo(device, query)).unwrap().len() < 64);
        }
        assert_eq!(cl.device.vendor().unwrap(), "Scoria");
        assert_eq!(
            info!(u32, clGetDeviceInfo(device, CL_DEVICE_WARP_SIZE_NV)),
            Err(CL_INVALID_VALUE)
        );
    });
}

#[test]
fn every_slot_of_the_dispatch_table_is_filled() {
    in_child(|| {
        const SLOTS: usize = size_of::<cl_icd::cl_icd_dispatch>() / size_of::<usize>();
        // SAFETY: every handle starts with the address of the table.
        let table = unsafe { **platform().id().cast::<*const [usize; SLOTS]>() };
        let empty: Vec<_> = (0..SLOTS).filter(|&slot| table[slot] == 0).collect();
        assert_eq!(empty, [0; 0]);
    });
}

#[test]
fn absent_features_give_their_specified_errors() {
    on_each_device(|cl| {
        let (context, queue) = (cl.context.get(), cl.queue.get());
        assert_eq!(create!(clCreatePipe(context, 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
        assert_eq!(
            cl!(clSetDefaultDeviceCommandQueue(context, cl.device.id(), queue)),
            CL_INVALID_OPERATION
        );
        let pipe = buffer(context, 0, 4);
        assert_eq!(
            info!(u32, clGetPipeInfo(pipe, CL_PIPE_PACKET_SIZE)),
            Err(CL_INVALID_MEM_OBJECT)
        );
    });
}

fn partition(
    device: cl_device_id,
    properties: &[cl_device_partition_property],
) -> Made<Vec<cl_device_id>> {
    let (mut parts, mut count) = (vec![null_mut(); 4096], 0);
    let status =
        cl!(clCreateSubDevices(device, properties.as_ptr(), 4096, parts.as_mut_ptr(), &mut count));
    if status == CL_SUCCESS { Ok(parts[..count as usize].to_vec()) } else { Err(status) }
}

#[test]
fn the_cpu_is_cut_into_sub_devices_that_share_buffers() {
    Child::new().on(DeviceKind::Cpu, |cl| {
        let (device, units) = (cl.device.id(), cl.device.max_compute_units().unwrap());
        let parts = partition(device, &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]).unwrap();
        assert_eq!(parts.len(), units as usize);

        let counts = [CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0];
        let part = partition(device, &counts).unwrap()[0];
        assert_eq!(info!(u32, clGetDeviceInfo(part, CL_DEVICE_MAX_COMPUTE_UNITS)), Ok(1));
        assert_eq!(info!(cl_device_id, clGetDeviceInfo(part, CL_DEVICE_PARENT_DEVICE)), Ok(device));
        assert_eq!(
            info!(Vec<isize>, clGetDeviceInfo(part, CL_DEVICE_PARTITION_TYPE)).unwrap(),
            counts
        );
        assert_eq!(cl!(clReleaseDevice(part)), CL_SUCCESS);
        assert_eq!(cl!(clRetainDevice(part)), CL_INVALID_DEVICE);
        assert_eq!(cl!(clReleaseDevice(device)), CL_SUCCESS);

        let too_many = [CL_DEVICE_PARTITION_BY_COUNTS, units as isize, 1, 0, 0];
        assert_eq!(partition(device, &too_many), Err(CL_INVALID_DEVICE_PARTITION_COUNT));
        assert_eq!(partition(device, &[CL_DEVICE_PARTITION_EQUALLY, 0, 0]), Err(CL_INVALID_VALUE));
        let whole = [CL_DEVICE_PARTITION_EQUALLY, units as isize, 0];
        assert_eq!(partition(device, &whole), Err(CL_DEVICE_PARTITION_FAILED));

        let context = context_of(&parts[..2]);
        let [first, second] = [0, 1].map(|index| Queue::new(context, parts[index], IN_ORDER));
        let shared = buffer(context, 0, 1 << 20);
        second.barrier(&[first.fill(shared, &[7], 0..1 << 20, &[]).unwrap()]).unwrap();
        assert!(second.contents(shared) == vec![7; 1 << 20]);
    });
}

#[test]
fn a_gpu_cannot_be_partitioned() {
    Child::new().on(DeviceKind::Vulkan, |cl| {
        assert_eq!(cl.device.partition_max_sub_devices().unwrap(), 0);
        assert_eq!(
            partition(cl.device.id(), &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]),
            Err(CL_INVALID_VALUE)
        );
    });
}
