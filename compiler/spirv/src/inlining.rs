//! Drivers inline every call, in the application's process, which can take them minutes and all its
//! memory. So a large function calls each large callee from one place, and has one copy of it.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use scoria_interface::{Failure, FailureKind};
use scoria_ir::{Function, FunctionId, Module, Op, passes};

/// Sizes are in instructions, with all calls inlined.
const BUDGET: u64 = 30_000;
const LIMIT: u64 = 4_000_000;
/// Each call that is shared must carry the values that live across all the others. That costs
/// little only beside a callee with this many instructions for each call.
const SIZE_FOR_EACH_CALL: u64 = 100;

type Sizes = SecondaryMap<FunctionId, u64>;

pub fn limit(module: &mut Module) -> Result<(), Failure> {
    let may_share = !module.has_sub_groups();
    let mut sizes = Sizes::new();
    for (id, function) in &mut module.functions {
        while may_share && let Some(callee) = worth_sharing(function, &sizes) {
            passes::share_call(function, callee);
        }
        sizes[id] = size(function, &sizes);
    }
    if sizes[module.kernel()] > LIMIT {
        let log = format!(
            "with its calls inlined, as Vulkan drivers need them, the kernel has more than \
             {LIMIT} instructions"
        );
        return Err(Failure::new(FailureKind::Limit, log));
    }
    Ok(())
}

fn size(function: &Function, sizes: &Sizes) -> u64 {
    let size = |op| if let Op::Call(callee) = op { sizes[callee] } else { 1 };
    function.insts().map(|inst| size(inst.op)).fold(1, u64::saturating_add)
}

/// The callee whose spare copies are the largest, if they are a fair part of too large a function.
fn worth_sharing(function: &Function, sizes: &Sizes) -> Option<FunctionId> {
    let whole = size(function, sizes);
    let mut calls = BTreeMap::<_, u64>::new();
    for inst in function.insts() {
        if let Op::Call(callee) = inst.op {
            *calls.entry(callee).or_default() += 1;
        }
    }
    let large =
        calls.into_iter().filter(|&(callee, count)| sizes[callee] >= SIZE_FOR_EACH_CALL * count);
    let spare = large.map(|(callee, count)| (sizes[callee].saturating_mul(count - 1), callee));
    spare.max().filter(|&(spare, _)| whole > BUDGET && spare > whole / 8).map(|(_, callee)| callee)
}
