//! Samplers.

use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::context::Context;
use scoria_cl::image::{Addressing, Sampler};
use scoria_cl::{Code, Result, bail};

use crate::api::context::ContextObject;
use crate::boundary::{Handle, Info, Object, Pool, Properties, entry_points};

entry_points! {
    clCreateSampler => create,
    clCreateSamplerWithProperties => create_with_properties,
    clRetainSampler => Handle::<SamplerObject>::retain,
    clReleaseSampler => Handle::<SamplerObject>::release,
    clGetSamplerInfo => get_info,
}

pub struct SamplerObject {
    pub inner: Sampler,
    context: Handle<ContextObject>,
    properties: Vec<cl_sampler_properties>,
}

impl Object for SamplerObject {
    const NAME: &str = "sampler";
    const INVALID: Code = Code::InvalidSampler;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<SamplerObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(&self.context.inner)
    }
}

const DEFAULT: Sampler = Sampler { normalized: true, addressing: Addressing::Clamp, linear: false };

fn create(
    context: Handle<ContextObject>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Handle<SamplerObject>> {
    let mut inner = DEFAULT;
    set(&mut inner, CL_SAMPLER_NORMALIZED_COORDS.into(), normalized.into())?;
    set(&mut inner, CL_SAMPLER_ADDRESSING_MODE.into(), addressing.into())?;
    set(&mut inner, CL_SAMPLER_FILTER_MODE.into(), filter.into())?;
    Ok(Handle::new(SamplerObject { inner, context, properties: Vec::new() }))
}

fn create_with_properties(
    context: Handle<ContextObject>,
    properties: Properties<cl_sampler_properties>,
) -> Result<Handle<SamplerObject>> {
    let mut inner = DEFAULT;
    let properties =
        properties.read(Code::InvalidValue, |name, value| set(&mut inner, name, value))?;
    Ok(Handle::new(SamplerObject { inner, context, properties }))
}

fn set(sampler: &mut Sampler, name: u64, value: u64) -> Result<()> {
    match (u32::try_from(name).unwrap_or(0), u32::try_from(value).unwrap_or(u32::MAX)) {
        (CL_SAMPLER_NORMALIZED_COORDS, value @ (CL_FALSE | CL_TRUE)) => {
            sampler.normalized = value == CL_TRUE
        }
        (CL_SAMPLER_ADDRESSING_MODE, mode @ CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT) => {
            sampler.addressing = Addressing::ALL[(mode - CL_ADDRESS_NONE) as usize];
        }
        (CL_SAMPLER_FILTER_MODE, mode @ (CL_FILTER_NEAREST | CL_FILTER_LINEAR)) => {
            sampler.linear = mode == CL_FILTER_LINEAR;
        }
        _ => bail!(InvalidValue, "a sampler has no property {name:#x} with the value {value:#x}"),
    }
    Ok(())
}

fn get_info(sampler: Handle<SamplerObject>, info: Info) -> Result<()> {
    let Sampler { normalized, addressing, linear } = sampler.inner;
    match info.name {
        CL_SAMPLER_REFERENCE_COUNT => info.value::<cl_uint>(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => info.value::<cl_context>(sampler.context.raw()),
        CL_SAMPLER_NORMALIZED_COORDS => info.flag(normalized),
        CL_SAMPLER_ADDRESSING_MODE => {
            info.value::<cl_addressing_mode>(CL_ADDRESS_NONE + addressing as u32)
        }
        CL_SAMPLER_FILTER_MODE => {
            info.value::<cl_filter_mode>(if linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST })
        }
        CL_SAMPLER_PROPERTIES => info.array(&sampler.properties),
        _ => info.unknown(),
    }
}
