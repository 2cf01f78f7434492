//! Whether a kernel runs best one work-item at a time.

use cranelift_entity::SecondaryMap;
use scoria_interface::{CpuVariant, Layout, Workload};
use scoria_ir::{Module, Op, Terminator, Value};

use crate::analysis::{Lanes, Plan};
use crate::tiling::cooperates;

const FEWEST_GATHERS: u32 = 2;
/// With more vector instructions than this for each gather, the vectors pay again.
const MOST_WORK_FOR_A_GATHER: u32 = 4;

/// The launch has too few work-items to fill lanes, or each needs a group's memory to itself.
pub fn lacks_lanes(module: &Module, variant: &CpuVariant) -> bool {
    let is_alone = variant.layout == Layout::Groups([1; 3]) && cooperates(module);
    (variant.workload == Workload::Serial || is_alone) && !module.has_sub_groups()
}

/// A gather takes as long as a load for each lane, idle or not. So vectors gain nothing in a loop
/// that does little but gather, and lose if its lanes leave it at different times, as in sparse rows.
pub fn gathers_unevenly(module: &Module, plan: &Plan) -> bool {
    let (function, plan) = (&module.functions[module.kernel()], &plan.functions[module.kernel()]);
    let has_calls = function.insts().any(|inst| matches!(inst.op, Op::Call(_)));
    if has_calls || cooperates(module) || module.has_sub_groups() {
        return false;
    }

    let (mut gathers, mut work, mut work_outside, mut diverges) = (0, 0, 0, false);
    let mut from_gather = SecondaryMap::<Value, bool>::new();
    for (position, &block) in plan.order.blocks.iter().enumerate() {
        let block = &function.blocks[block];
        let is_vector = |value: &Value| !plan.shape(*value).lanes.is_linear();
        let vector_insts = block.insts.iter().filter(|inst| inst.results.iter().any(is_vector));
        if !plan.is_in_loop(position) {
            work_outside += vector_insts.count() as u32;
            continue;
        }
        diverges |= plan.heads_divergent_loop(position);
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
