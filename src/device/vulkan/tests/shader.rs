//! A shader that is built here, so that the device is tested without the compiler.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::*;
use scoria_interface::{Geometry, SPEC_GROUP_SIZE, VulkanCode};

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub spilled: bool,
    /// The shader stops at the edge of the range by itself.
    pub guarded: bool,
}

/// The inputs are 64-bit words. These are their indices.
pub const SOURCE: u32 = 0;
pub const DESTINATION: u32 = 1;
pub const FIRST_ID: u32 = 2;
const GLOBAL_SIZE: u32 = 5;
pub const EXTENT: u32 = 8;
const WORDS: u32 = 11;

/// `destination[i] = 3 * source[i] + 1`, where `i` is the linear global id.
pub fn step(style: Style) -> VulkanCode {
    let figures = |d: u8| {
        let extent = style.guarded.then_some((Geometry::Extent(d), EXTENT));
        [(Geometry::FirstGlobalId(d), FIRST_ID), (Geometry::GlobalSize(d), GLOBAL_SIZE)]
            .into_iter()
            .chain(extent)
            .map(move |(figure, word)| (figure, 8 * (word + u32::from(d))))
    };
    VulkanCode {
        spirv: build(style).unwrap(),
        geometry: (0..3).flat_map(figures).collect(),
        input_bytes: 8 * WORDS,
        spilled: style.spilled,
    }
}

fn build(style: Style) -> Result<Vec<u32>, rspirv::dr::Error> {
    let b = &mut Builder::new();
    b.set_version(1, 5);
    for needed in
        [Capability::Shader, Capability::Int64, Capability::PhysicalStorageBufferAddresses]
    {
        b.capability(needed);
    }
    b.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
    let (void, boolean, int, long) =
        (b.type_void(), b.type_bool(), b.type_int(32, 0), b.type_int(64, 0));
    let triple = b.type_vector(int, 3);
    let sides = SPEC_GROUP_SIZE.map(|id| {
        let side = b.spec_constant_bit32(int, 1);
        b.decorate(side, Decoration::SpecId, [id.into()]);
        side
    });
    let size = b.spec_constant_composite(triple, sides);
    b.decorate(size, Decoration::BuiltIn, [BuiltIn::WorkgroupSize.into()]);
    let variable = |b: &mut Builder, class, contents| {
        let pointer = b.type_pointer(None, class, contents);
        b.variable(pointer, None, class, None)
    };
    let ids = variable(b, StorageClass::Input, triple);
    b.decorate(ids, Decoration::BuiltIn, [BuiltIn::GlobalInvocationId.into()]);
    let pushed_words = if style.spilled { 1 } else { WORDS };
    let block = b.type_struct(vec![long; pushed_words as usize]);
    b.decorate(block, Decoration::Block, []);
    (0..pushed_words)
        .for_each(|i| b.member_decorate(block, i, Decoration::Offset, [(8 * i).into()]));
    let pushed = variable(b, StorageClass::PushConstant, block);

    let signature = b.type_function(void, []);
    let main = b.begin_function(void, None, FunctionControl::NONE, signature)?;
    b.entry_point(ExecutionModel::GLCompute, main, "main", [ids, pushed]);
    b.execution_mode(main, ExecutionMode::LocalSize, [1, 1, 1]);
    b.begin_block(None)?;
    let (aligned, to_a_word) = (Some(MemoryAccess::ALIGNED), || [Operand::LiteralBit32(4)]);
    let pointer = |b: &mut Builder, contents, base, offset| {
        let pointer = b.type_pointer(None, StorageClass::PhysicalStorageBuffer, contents);
        let address = b.i_add(long, None, base, offset)?;
        b.convert_u_to_ptr(pointer, None, address)
    };
    let pushed = b.load(block, None, pushed, None, [])?;
    let input = |b: &mut Builder, word: u32| {
        if !style.spilled {
            return b.composite_extract(long, None, pushed, [word]);
        }
        let base = b.composite_extract(long, None, pushed, [0])?;
        let offset = b.constant_bit64(long, (8 * word).into());
        let at = pointer(b, long, base, offset)?;
        b.load(long, None, at, aligned, [Operand::LiteralBit32(8)])
    };
    let ids = b.load(triple, None, ids, None, [])?;
    let (mut index, mut inside) = (b.constant_bit64(long, 0), b.constant_true(boolean));
    for d in (0..3).rev() {
        let id = b.composite_extract(int, None, ids, [d])?;
        let id = b.u_convert(long, None, id)?;
        if style.guarded {
            let extent = input(b, EXTENT + d)?;
            let below = b.u_less_than(boolean, None, id, extent)?;
            inside = b.logical_and(boolean, None, inside, below)?;
        }
        let (first, size) = (input(b, FIRST_ID + d)?, input(b, GLOBAL_SIZE + d)?);
        index = b.i_mul(long, None, index, size)?;
        index = b.i_add(long, None, index, first)?;
        index = b.i_add(long, None, index, id)?;
    }
    let (body, end) = (b.id(), b.id());
    b.selection_merge(end, SelectionControl::NONE)?;
    b.branch_conditional(inside, body, end, [])?;
    b.begin_block(Some(body))?;
    let (one, three, four) =
        (b.constant_bit32(int, 1), b.constant_bit32(int, 3), b.constant_bit64(long, 4));
    let offset = b.i_mul(long, None, index, four)?;
    let (source, destination) = (input(b, SOURCE)?, input(b, DESTINATION)?);
    let (source, destination) =
        (pointer(b, int, source, offset)?, pointer(b, int, destination, offset)?);
    let value = b.load(int, None, source, aligned, to_a_word())?;
    let value = b.i_mul(int, None, value, three)?;
    let value = b.i_add(int, None, value, one)?;
    b.store(destination, value, aligned, to_a_word())?;
    b.branch(end)?;
    b.begin_block(Some(end))?;
    b.ret()?;
    b.end_function()?;
    Ok(std::mem::take(b).module().assemble())
}
