//! The queries about SPIR-V.

use opencl_sys::*;
use scoria_cl::Result;
use scoria_cl::device::DeviceInfo;
use scoria_cl::program::{SPIRV_INSTRUCTION_SETS, SPIRV_VERSIONS};

use crate::api::platform::name_version;
use crate::boundary::Info;

pub fn get(facts: &DeviceInfo, info: &Info) -> Option<Result<()>> {
    Some(match info.name {
        CL_DEVICE_IL_VERSION => info
            .text(SPIRV_VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" ")),
        CL_DEVICE_ILS_WITH_VERSION => info.array(
            &SPIRV_VERSIONS
                .map(|(major, minor)| name_version("SPIR-V", make_version(major, minor, 0))),
        ),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            info.array(&SPIRV_INSTRUCTION_SETS.map(|name| name.as_ptr()))
        }
        CL_DEVICE_SPIRV_EXTENSIONS => {
            info.array(&Vec::from_iter(facts.target.spirv_extensions().map(|name| name.as_ptr())))
        }
        CL_DEVICE_SPIRV_CAPABILITIES => {
            info.array::<cl_uint>(&Vec::from_iter(facts.target.spirv_capabilities()))
        }
        _ => return None,
    })
}
