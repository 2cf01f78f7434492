//! The operations between the work-items of a sub-group, which is one row.

use scoria_ir::{Inst, SubGroupOp, Type};

use super::operand::{Operand, Ty};
use super::values::{Emitter, Item};

impl Emitter<'_> {
    pub fn sub_group(&mut self, op: SubGroupOp, inst: &Inst) {
        // A row's lanes are in step already.
        let Some(&result) = inst.results.first() else { return };
        let rows = self.mask().into_iter().enumerate();
        let parts = rows.map(|(row, mask)| match op {
            SubGroupOp::Shuffle => self.shuffle(inst, row),
            _ => self.ballot(inst, row, &mask),
        });
        let parts = parts.collect();
        self.define(Item::Value(result), parts);
    }

    fn ballot(&mut self, inst: &Inst, row: usize, mask: &Operand) -> Operand {
        let (votes, writer) = (self.vector(inst.args[0], row), &mut self.writer);
        let ayes = writer.compare("icmp ne", &votes, &votes.ty.constant(0));
        let ayes = writer.select(mask, &ayes, &mask.ty.constant(0));
        let bits = writer.mask_bits(&ayes);
        writer.cast("zext", &bits, Ty::of(Type::I64))
    }

    /// LLVM makes one permutation out of the lane-by-lane form.
    fn shuffle(&mut self, inst: &Inst, row: usize) -> Operand {
        let (values, width) = (self.vector(inst.args[0], row), self.context.tiling.width);
        let is_uniform = self.plan.shape(inst.results[0]).lanes.is_uniform();
        let sources =
            if is_uniform { self.part(inst.args[1], row) } else { self.vector(inst.args[1], row) };
        let writer = &mut self.writer;
        let values = writer.freeze(&values);
        let sources = writer.binary_constant("and", &sources, (width - 1).into());
        if is_uniform {
            return writer.extract(&values, &sources);
        }
        (0..width).fold(values.ty.poison(), |result, lane| {
            let lane = Operand::integer(Type::I32, lane);
            let source = writer.extract(&sources, &lane);
            let value = writer.extract(&values, &source);
            writer.value(result.ty, format_args!("insertelement {result}, {value}, {lane}"))
        })
    }
}
