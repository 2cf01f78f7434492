//! A shader that is built here, so that the device is tested without the compiler.

use scoria_interface::{Geometry, VulkanCode};

use super::super::assembly::Assembly;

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
pub const WORDS: u32 = 11;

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
    let mut shader = Assembly::new(if style.spilled { 1 } else { WORDS })?;
    let Assembly { boolean, int, long, .. } = shader;
    let [zero, four, eight] = [0, 4, 8].map(|value| shader.code.constant_bit64(long, value));
    let input = |shader: &mut Assembly, word: u32| {
        if !style.spilled {
            return shader.pushed(word);
        }
        let (base, word) = (shader.pushed(0)?, shader.code.constant_bit64(long, word.into()));
        let address = shader.indexed(base, word, eight)?;
        shader.load(long, 8, address)
    };
    let (mut index, mut inside) = (zero, shader.code.constant_true(boolean));
    for d in (0..3).rev() {
        let id = shader.id(d)?;
        let id = shader.code.u_convert(long, None, id)?;
        if style.guarded {
            let extent = input(&mut shader, EXTENT + d)?;
            let below = shader.code.u_less_than(boolean, None, id, extent)?;
            inside = shader.code.logical_and(boolean, None, inside, below)?;
        }
        let (first, size) =
            (input(&mut shader, FIRST_ID + d)?, input(&mut shader, GLOBAL_SIZE + d)?);
        let id = shader.code.i_add(long, None, first, id)?;
        index = shader.indexed(id, index, size)?;
    }
    shader.finish(inside, |shader| {
        let [one, three] = [1, 3].map(|value| shader.code.constant_bit32(int, value));
        let (source, destination) = (input(shader, SOURCE)?, input(shader, DESTINATION)?);
        let source = shader.indexed(source, index, four)?;
        let destination = shader.indexed(destination, index, four)?;
        let value = shader.load(int, 4, source)?;
        let value = shader.code.i_mul(int, None, value, three)?;
        let value = shader.code.i_add(int, None, value, one)?;
        shader.store(int, 4, destination, value)
    })
}
