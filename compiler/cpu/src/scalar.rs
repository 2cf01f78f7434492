//! Whether a kernel runs best one work-item at a time.
//!
//! A gather takes as long as a load for each lane, idle or not. So vectors gain nothing in a loop
//! that does little but gather, and lose if its lanes leave it at different times, as in sparse rows.

use cranelift_entity::SecondaryMap;
use scoria_ir::{Module, Op, Space, Terminator, Value};

use crate::analysis::{Lanes, Mask, Plan};
use crate::tiling::cooperates;

const FEWEST_GATHERS: u32 = 2;
/// With more vector instructions than this for each gather, the vectors pay again.
const MOST_WORK_FOR_A_GATHER: u32 = 4;

pub fn is_better(module: &Module, plan: &Plan) -> bool {
    let (function, plan) = (&module.functions[module.kernel()], &plan.functions[module.kernel()]);
    // Atomics and private memory are only ever emitted as vectors.
    let needs_vectors =
        function.insts().any(|inst| matches!(inst.op, Op::Atomic(..) | Op::Call(_)))
            || module.bytes_in(Space::Private) > 0;
    if needs_vectors || cooperates(module) || module.has_sub_groups() {
        return false;
    }

    let (mut gathers, mut work, mut work_outside, mut diverges) = (0, 0, 0, false);
    let mut from_gather = SecondaryMap::<Value, bool>::new();
    for (position, &block) in plan.order.blocks.iter().enumerate() {
        let block = &function.blocks[block];
        let is_vector = |value: &Value| !plan.shape(*value).lanes.is_linear();
        let vector_insts = block.insts.iter().filter(|inst| inst.results.iter().any(is_vector));
        if plan.order.enclosing[position].or(plan.order.latch[position]).is_none() {
            work_outside += vector_insts.count() as u32;
            continue;
        }
        diverges |=
            plan.order.latch[position].is_some() && plan.masks[position] == Mask::Of(position);
        for inst in vector_insts {
            let is_gather = matches!(inst.op, Op::Load(_))
                && plan.shape(inst.args[0]).lanes == Lanes::Varying { likely: None };
            *if is_gather { &mut gathers } else { &mut work } += 1;
            let is_derived = is_gather || inst.args.iter().any(|&arg| from_gather[arg]);
            inst.results.iter().for_each(|&result| from_gather[result] = is_derived);
        }
        // A search waits for each load before the next, and lanes overlap those waits.
        if matches!(block.terminator, Terminator::Branch(condition, _) if from_gather[condition]) {
            return false;
        }
    }
    let most_work = MOST_WORK_FOR_A_GATHER * gathers;
    diverges && gathers >= FEWEST_GATHERS && work <= most_work && work_outside <= 2 * most_work
}
