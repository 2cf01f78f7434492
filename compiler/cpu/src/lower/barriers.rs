//! Makes each barrier the first instruction of a block that has one predecessor and no parameter,
//! where the kernel can be resumed.

use scoria_ir::{Flags, Function, Op, Terminator, Values};

use crate::tiling::Tiling;

pub fn isolate(function: &mut Function, tiling: &Tiling) {
    function.rewrite(|builder, inst| {
        let Op::Barrier(fence) = inst.op else { return None };
        if tiling.tile_count() == 1 {
            // The lanes of one tile are in step already.
            return Some(builder.inst(Op::Fence(fence), Flags::default(), &[], &[]));
        }
        let resumed = builder.function.new_block();
        builder.terminate(Terminator::jump(resumed, Values::new()));
        builder.block = resumed;
        None
    });
}
