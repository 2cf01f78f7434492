//! The time from a program to its first result.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use opencl3::kernel::Kernel;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, FunctionControl, MemoryModel,
    OpenclStd100Op, StorageClass,
};

use crate::client::{Client, set_memory};
use crate::timing::Timing;

const ITEMS: usize = 64;

/// From source that no cache has seen.
pub fn cold_build(cl: &Client) -> Result<Timing> {
    cl.time(|| new_salt().and_then(|salt| first_result(cl, &from_source(cl, salt)?, salt)))
}

/// The same kernel, from SPIR-V that no cache has seen.
pub fn cold_il_build(cl: &Client) -> Result<Timing> {
    cl.require_spirv()?;
    cl.time(|| {
        let salt = new_salt()?;
        first_result(cl, &cl.build_il(bytemuck::cast_slice(&module(salt)?), "fresh")?, salt)
    })
}

pub fn cached_build(cl: &Client) -> Result<Timing> {
    cl.time(|| first_result(cl, &from_source(cl, 7)?, 7))
}

fn new_salt() -> Result<u32> {
    Ok(SystemTime::now().duration_since(UNIX_EPOCH)?.as_micros() as u32)
}

fn first_result(cl: &Client, kernel: &Kernel, salt: u32) -> Result<()> {
    let buffer = cl.upload(&[0u32; ITEMS])?;
    set_memory(kernel, 0, &buffer)?;
    cl.launch(kernel, &[ITEMS], &[])?;
    let expected = (0..ITEMS as u32).map(|i| salt.wrapping_add(i));
    ensure!(cl.read::<u32>(&buffer)?.into_iter().eq(expected), "the result is wrong");
    Ok(())
}

fn from_source(cl: &Client, salt: u32) -> Result<Kernel> {
    let source = format!(
        "kernel void fresh(global uint *x) {{
           uint i = get_global_id(0), sum = {salt}u;
           for (uint k = 0; k < i; k++) sum += sqrt((float)k + x[i]) < 100.0f;
           x[i] = sum;
         }}"
    );
    cl.build(&source, "", "fresh")
}

/// The kernel of [`from_source`], in SPIR-V 1.0.
fn module(salt: u32) -> Result<Vec<u32>> {
    let mut b = Builder::new();
    b.set_version(1, 0);
    for capability in [Capability::Addresses, Capability::Kernel, Capability::Int64] {
        b.capability(capability);
    }
    let standard = b.ext_inst_import("OpenCL.std");
    b.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
    let (void, bool, float) = (b.type_void(), b.type_bool(), b.type_float(32, None));
    let (uint, ulong) = (b.type_int(32, 0), b.type_int(64, 0));
    let ulong3 = b.type_vector(ulong, 3);
    let input = b.type_pointer(None, StorageClass::Input, ulong3);
    let pointer = b.type_pointer(None, StorageClass::CrossWorkgroup, uint);
    let signature = b.type_function(void, [pointer]);
    let [zero, one, salt] = [0, 1, salt].map(|bits| b.constant_bit32(uint, bits));
    let hundred = b.constant_bit32(float, 100f32.to_bits());
    let ids = b.variable(input, None, StorageClass::Input, None);
    b.decorate(ids, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::GlobalInvocationId)]);

    let function = b.begin_function(void, None, FunctionControl::NONE, signature)?;
    b.entry_point(ExecutionModel::Kernel, function, "fresh", [ids]);
    let (x, entry) = (b.function_parameter(pointer)?, b.begin_block(None)?);
    let [test, body, end, next_k, next_sum] = [(); 5].map(|()| b.id());
    let id = b.load(ulong3, None, ids, None, [])?;
    let id = b.composite_extract(ulong, None, id, [0])?;
    let (i, place) = (b.u_convert(uint, None, id)?, b.ptr_access_chain(pointer, None, x, id, [])?);
    b.branch(test)?;

    b.begin_block(Some(test))?;
    let k = b.phi(uint, None, [(zero, entry), (next_k, body)])?;
    let sum = b.phi(uint, None, [(salt, entry), (next_sum, body)])?;
    let goes_on = b.u_less_than(bool, None, k, i)?;
    b.branch_conditional(goes_on, body, end, [])?;

    b.begin_block(Some(body))?;
    let own = b.load(uint, None, place, None, [])?;
    let terms = (b.convert_u_to_f(float, None, k)?, b.convert_u_to_f(float, None, own)?);
    let square = Operand::IdRef(b.f_add(float, None, terms.0, terms.1)?);
    let root = b.ext_inst(float, None, standard, OpenclStd100Op::sqrt as u32, [square])?;
    let is_small = b.f_ord_less_than(bool, None, root, hundred)?;
    let step = b.select(uint, None, is_small, one, zero)?;
    b.i_add(uint, Some(next_sum), sum, step)?;
    b.i_add(uint, Some(next_k), k, one)?;
    b.branch(test)?;

    b.begin_block(Some(end))?;
    b.store(place, sum, None, [])?;
    b.ret()?;
    b.end_function()?;
    Ok(b.module().assemble())
}
