//! OpenCL 3.1, and the devices that stay at 3.0.

use opencl3::kernel::Kernel;
use scoria_tests::prelude::*;

#[test]
fn a_device_has_3_1_if_it_has_sub_groups() {
    fn check(cl: &Session) {
        let minor = u32::from(cl.has("__opencl_c_subgroups"));
        assert!(platform().version().unwrap().starts_with("OpenCL 3.1 "));
        assert!(cl.device.version().unwrap().starts_with(&format!("OpenCL 3.{minor} ")));
        let latest = cl.device.opencl_c_all_versions().unwrap().last().unwrap().version;
        assert_eq!([latest, cl.device.numeric_version().unwrap()], [make_version(3, minor, 0); 2]);

        let source = "kernel void k(global uint2 *x) { *x = (uint2)(__OPENCL_VERSION__, __OPENCL_C_VERSION__); }";
        let (program, out) =
            (cl.build(source, &format!("-cl-std=CL3.{minor}")), cl.zeroed::<u32>(2));
        cl.launch(&Kernel::create(&program, "k").unwrap(), &[&out], &[1], &[]);
        assert_eq!(cl.read(&out), [300 + 10 * minor; 2]);
        assert_eq!(cl.try_build(source, "-cl-std=CL3.1").is_ok(), minor == 1);
    }
    on_each_device(check);
    Child::new().env("SCORIA_VULKAN_DISABLE", "all").on(DeviceKind::Vulkan, check);
}

#[test]
fn a_local_argument_may_have_no_size() {
    on_each_device(|cl| {
        let source = "kernel void k(global int *x, local int *none) { *x = *x ? *none : 7; }";
        let out = cl.zeroed::<i32>(1);
        cl.launch(&cl.kernel(source, "k"), &[&out, &Local(0)], &[1], &[1]);
        assert_eq!(cl.read(&out), [7]);
    });
}
