//! Copies between buffers.
//!
//! Vulkan's copy command is quickest to start, but on an H100 it takes 1.5 µs for each row and
//! moves large blocks at a fraction of the memory's speed. Those copies go through a shader.

use ash::vk;
use rspirv::spirv::Capability;
use scoria_interface::{KernelInfo, VulkanCode};
use smallvec::SmallVec;

use super::assembly::Assembly;
use super::boxes::{ANY_SIDES, Piece, pieces, volume};
use super::hazards::{READ, WRITE};
use super::recorder::Recorder;
use super::rows::{BufferRows, join_rows};
use super::shader::Shader;
use crate::device::{DeviceResult, host};

/// From these sizes on, the shader repays its first compilation within some hundred copies.
const MANY_ROWS: u64 = 32;
const MANY_BYTES: u64 = 16 << 20;

/// The rows in one copy command.
const MOST_ROWS: u64 = 4096;

/// Every device can dispatch this many groups of this size.
const GROUP: u64 = 128;
const MOST_GROUPS: u64 = 65_535;

impl Recorder {
    pub fn copy_on_device(
        &mut self,
        source: BufferRows,
        destination: BufferRows,
        extent: [u64; 3],
    ) -> DeviceResult<()> {
        self.touch([source.touch(extent, READ), destination.touch(extent, WRITE)].into_iter())?;
        // A software driver's copy is `memcpy`, which no shader beats.
        if let [bytes @ (MANY_BYTES..), 1, 1] = extent
            && !self.timeline.context.adapter.gpu.is_software()
        {
            let body = bytes & !15;
            let tail = [source, destination].map(|side| side.from([body, 0, 0]));
            self.copy_by_shader([source, destination], [body, 1, 1])?;
            return self.copy_by_command(tail, [bytes - body, 1, 1]);
        }
        self.record_copy(source, destination, extent)
    }

    /// Records a copy that needs no barrier, all in the open batch.
    pub fn record_copy(
        &mut self,
        mut source: BufferRows,
        mut destination: BufferRows,
        extent: [u64; 3],
    ) -> DeviceResult<()> {
        let mut sides = [source.rows, destination.rows];
        let extent = join_rows(extent, &mut sides);
        [source.rows, destination.rows] = sides;
        if extent[1] * extent[2] >= MANY_ROWS {
            self.copy_by_shader([source, destination], extent)
        } else {
            self.copy_by_command([source, destination], extent)
        }
    }

    fn copy_by_command(&mut self, sides: [BufferRows; 2], extent: [u64; 3]) -> DeviceResult<()> {
        self.pacing.add_bytes(volume(extent));
        let [size, rows, slices] = extent;
        let commands = self.batch()?.commands;
        for Piece { origin, extent } in pieces([size.min(1), rows, slices], ANY_SIDES, MOST_ROWS) {
            let regions: SmallVec<_, 1> = host::runs(extent, 0..volume(extent))
                .map(|(row, _)| sides.map(|side| side.from(origin).from(row).rows.offset))
                .map(|[src_offset, dst_offset]| vk::BufferCopy { src_offset, dst_offset, size })
                .collect();
            self.pacing.add_commands(regions.len() as u32 - 1);
            let device = &self.timeline.context.raw;
            // SAFETY: the rows are within their buffers, and the two sides share no byte.
            unsafe { device.cmd_copy_buffer(commands, sides[0].buffer, sides[1].buffer, &regions) };
        }
        Ok(())
    }

    fn copy_by_shader(&mut self, sides: [BufferRows; 2], extent: [u64; 3]) -> DeviceResult<()> {
        let [bytes, rows, slices] = extent;
        let figures = |side: BufferRows| {
            let pitch = |pitch, count| if count > 1 { pitch } else { 0 };
            let address = side.address + side.rows.offset;
            [address, pitch(side.rows.row_pitch, rows), pitch(side.rows.slice_pitch, slices)]
        };
        let bits = sides.into_iter().flat_map(figures).fold(bytes, |bits, figure| bits | figure);
        let element = [16, 4].into_iter().find(|&size| bits.is_multiple_of(size)).unwrap_or(1);
        let context = &self.timeline.context;
        if element == 1 && !context.adapter.features.variant.int8 {
            return self.copy_by_command(sides, extent);
        }
        let shader = self.copy_shaders.entry(element).or_insert_with(|| {
            let spirv = assemble(element as u32).expect("the copy shader is well formed");
            let code = VulkanCode { spirv, geometry: Vec::new(), input_bytes: 0, spilled: false };
            Shader::new(context.clone(), &KernelInfo::default(), &code)
        });
        let pipeline = shader.pipeline([GROUP as u32, 1, 1], 0)?;
        self.pacing.add_bytes(volume(extent));
        for piece in pieces([bytes / element, rows, slices], ANY_SIDES, GROUP * MOST_GROUPS) {
            let ([x, y, z], count) = (piece.origin, volume(piece.extent));
            let [source, destination] = sides.map(|side| figures(side.from([x * element, y, z])));
            let shape = [element, piece.extent[0], piece.extent[1], count];
            let words = source.into_iter().chain(destination).chain(shape);
            let pushed: SmallVec<u8, 128> = words.flat_map(u64::to_le_bytes).collect();
            self.dispatch(pipeline, &pushed, [count.div_ceil(GROUP), 1, 1])?;
        }
        Ok(())
    }
}

/// A shader in which each work-item copies one element. It is pushed the address, row pitch and
/// slice pitch of each side, then the bytes in an element, the elements in a row, the rows in a
/// slice and the elements in all.
fn assemble(element_bytes: u32) -> Result<Vec<u32>, rspirv::dr::Error> {
    let mut shader = Assembly::new(10)?;
    let Assembly { boolean, int, long, .. } = shader;
    let element = match element_bytes {
        16 => shader.code.type_vector(int, 4),
        4 => int,
        _ => {
            shader.code.capability(Capability::Int8);
            shader.code.capability(Capability::StorageBuffer8BitAccess);
            shader.code.type_int(8, 0)
        }
    };
    let mut narrow =
        |word| shader.pushed(word).and_then(|wide| shader.code.u_convert(int, None, wide));
    let (width, rows, count) = (narrow(7)?, narrow(8)?, narrow(9)?);
    let index = shader.id(0)?;
    let inside = shader.code.u_less_than(boolean, None, index, count)?;
    shader.finish(inside, |shader| {
        let row = shader.code.u_div(int, None, index, width)?;
        let x = shader.code.u_mod(int, None, index, width)?;
        let y = shader.code.u_mod(int, None, row, rows)?;
        let z = shader.code.u_div(int, None, row, rows)?;
        let mut address = |side: u32| {
            let mut address = shader.pushed(side)?;
            for (index, stride) in [(x, 6), (y, side + 1), (z, side + 2)] {
                let (index, stride) =
                    (shader.code.u_convert(long, None, index)?, shader.pushed(stride)?);
                address = shader.indexed(address, index, stride)?;
            }
            Ok::<_, rspirv::dr::Error>(address)
        };
        let (source, destination) = (address(0)?, address(3)?);
        let value = shader.load(element, element_bytes, source)?;
        shader.store(element, element_bytes, destination, value)
    })
}
