//! The entry point, and its loops over units and their tiles.
//!
//! A thread's scratch memory holds the sink, then a frame and private memory for each tile that is
//! under way at once: every tile of the group if the kernel has barriers, and one if not.

use std::fmt::Write;
use std::mem::offset_of;

use scoria_interface::Call;
use scoria_ir::Type;

use super::access::{SINK_BYTES, sink};
use super::operand::{Operand, POINTER, Ty, list};
use super::writer::Writer;
use super::{Context, FINISHED};
use crate::ENTRY;
use crate::tiling::has_barriers;

/// Round to nearest, keep denormals, trap nothing.
const DEFAULT_MXCSR: u64 = 0x1f80;

/// The exceptions that have happened.
const MXCSR_FLAGS: u64 = 0x3f;

const CACHE_LINE: u64 = 64;

struct Driver<'a> {
    context: Context<'a>,
    frame_bytes: u64,
    /// From one tile's memory to the next one's.
    tile_stride: u64,
}

/// Gives the size of the scratch memory.
pub fn emit(context: Context, frame_bytes: u32, text: &mut String) -> u64 {
    let has_barriers = has_barriers(context.module);
    let frame_bytes = u64::from(frame_bytes).next_multiple_of(CACHE_LINE);
    let tile_bytes = frame_bytes + context.private_bytes().next_multiple_of(CACHE_LINE);
    let driver =
        Driver { context, frame_bytes, tile_stride: if has_barriers { tile_bytes } else { 0 } };

    let mut writer = Writer::default();
    driver.units(&mut writer, has_barriers);
    let entry = in_default_mode("call void @units(ptr %call)");
    _ = write!(
        text,
        "define internal void @units(ptr %call) noinline #0 {{
{}{}  ret void
}}
define x86_64_sysvcc void @{ENTRY}(ptr %call) #0 {{
{}{}  ret void
}}
",
        writer.prologue, writer.text, entry.prologue, entry.text
    );
    u64::from(SINK_BYTES)
        + tile_bytes
        + driver.tile_stride * u64::from(context.tiling.tile_count() - 1)
}

/// Runs `call` in the default floating-point mode, and leaves the caller's mode and flags as they
/// were. Reading them is much quicker than writing them, and mostly they need no change.
fn in_default_mode(call: &str) -> Writer {
    let (mut writer, word) = (Writer::default(), Ty::of(Type::I32));
    let slot = writer.alloca(word);
    let read = |writer: &mut Writer| {
        writer.line(format_args!("call void @llvm.x86.sse.stmxcsr({slot})"));
        writer.load(word, &slot)
    };
    let change = |writer: &mut Writer, from: &Operand, to: &Operand| {
        let is_same = writer.compare("icmp eq", from, to);
        let write = |writer: &mut Writer| {
            writer.store(to, &slot);
            writer.line(format_args!("call void @llvm.x86.sse.ldmxcsr({slot})"));
            Vec::new()
        };
        writer.choose(Some(is_same), |_| Vec::new(), write);
    };
    let theirs = read(&mut writer);
    let flags = writer.binary_constant("and", &theirs, MXCSR_FLAGS);
    let ours = writer.binary_constant("or", &flags, DEFAULT_MXCSR);
    change(&mut writer, &theirs, &ours);
    writer.line(call);
    let left = read(&mut writer);
    change(&mut writer, &left, &theirs);
    writer
}

impl Driver<'_> {
    fn units(&self, writer: &mut Writer, has_barriers: bool) {
        let word = Ty::of(Type::I64);
        let [first, end] = ["%first", "%end"].map(|name| word.named(name));
        for (field, offset) in [
            (POINTER.named("%block"), offset_of!(Call, block)),
            (POINTER.named("%grid"), offset_of!(Call, grid)),
            (POINTER.named("%local"), offset_of!(Call, local)),
            (sink(), offset_of!(Call, scratch)),
            (first.clone(), offset_of!(Call, first_x)),
            (end.clone(), offset_of!(Call, end_x)),
            (Context::unit_index(1), offset_of!(Call, y)),
            (Context::unit_index(2), offset_of!(Call, z)),
        ] {
            let pointer = writer.offset_constant(&POINTER.named("%call"), offset as u32);
            writer.line(format_args!("{} = load {}, {pointer}", field.name, field.ty));
        }
        writer.repeat(&first, &end, |writer, unit| {
            writer.line(format_args!("{} = add {unit}, 0", Context::unit_index(0).name));
            if has_barriers {
                self.take_turns(writer);
            } else {
                self.each_tile(writer, |writer, tile, frame| {
                    self.run_tile(writer, tile, frame, &Operand::integer(Type::I32, 0));
                });
            }
            writer.binary_constant("add", unit, 1)
        });
    }

    /// Runs each tile up to its next barrier, round after round. A tile that ends before the others
    /// is left out, as on a GPU, where programs get away with returning ahead of a barrier.
    fn take_turns(&self, writer: &mut Writer) {
        let [start, finished] = [0, FINISHED].map(|state| Operand::integer(Type::I32, state));
        self.each_tile(writer, |writer, _, frame| writer.store(&start, frame));
        // All ones only while every tile has finished.
        let states = writer.alloca(finished.ty);
        writer.repeat(&start, &finished, |writer, _| {
            writer.store(&finished, &states);
            self.each_tile(writer, |writer, tile, frame| {
                let state = writer.load(start.ty, frame);
                let is_unfinished = writer.compare("icmp ne", &state, &finished);
                let resume = |writer: &mut Writer| vec![self.run_tile(writer, tile, frame, &state)];
                let next = writer.choose(Some(is_unfinished), resume, |_| vec![finished.clone()]);
                writer.store(&next[0], frame);
                let so_far = writer.load(start.ty, &states);
                let so_far = writer.binary("and", &so_far, &next[0]);
                writer.store(&so_far, &states);
            });
            writer.load(start.ty, &states)
        });
    }

    /// `body` gets the tile's number and its frame.
    fn each_tile(&self, writer: &mut Writer, body: impl FnOnce(&mut Writer, &Operand, &Operand)) {
        let [first, end] =
            [0, self.context.tiling.tile_count()].map(|tile| Operand::integer(Type::I64, tile));
        let visit = |writer: &mut Writer, tile: &Operand| {
            let memory = writer.offset_constant(&sink(), SINK_BYTES);
            let offset = writer.binary_constant("mul", tile, self.tile_stride);
            let frame = writer.offset(&memory, &offset);
            body(writer, tile, &frame);
        };
        // LLVM would move a tile's work out of a loop of one trip, and leave its rows end to end.
        if self.context.tiling.tile_count() == 1 {
            return visit(writer, &first);
        }
        writer.repeat(&first, &end, |writer, tile| {
            visit(writer, tile);
            writer.binary_constant("add", tile, 1)
        });
    }

    fn run_tile(
        &self,
        writer: &mut Writer,
        tile: &Operand,
        own_frame: &Operand,
        state: &Operand,
    ) -> Operand {
        let tiling = self.context.tiling;
        let mut rest = writer.cast("trunc", tile, state.ty);
        for (d, (count, size)) in (0..).zip(tiling.tiles().into_iter().zip(tiling.tile())) {
            let index = writer.binary_constant("urem", &rest, count.into());
            rest = writer.binary_constant("udiv", &rest, count.into());
            writer.line(format_args!("{} = mul {index}, {size}", Context::tile_origin(d).name));
        }
        writer.line(format_args!(
            "%private = getelementptr i8, {own_frame}, i64 {}",
            self.frame_bytes
        ));
        let args = Context::tile_params().chain([own_frame.clone(), state.clone()]);
        let kernel = self.context.module.kernel();
        writer.value(state.ty, format_args!("call fastcc i32 @{kernel}({})", list(args)))
    }
}
