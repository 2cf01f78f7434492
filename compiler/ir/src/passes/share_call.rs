//! Makes one call of all that a function has to a callee.
//!
//! Each call becomes a jump to a dispatch block, which calls and then goes back to where the jump
//! came from. Work-items no longer meet where they did, so the function must have no sub-group
//! operation, and its barriers are joined first.

use super::dispatch::{Graph, dispatch, join_barriers, repair_values};
use crate::{Builder, Flags, Function, FunctionId, Op, Terminator, Values};

pub fn share_call(function: &mut Function, callee: FunctionId) {
    if function.insts().any(|inst| matches!(inst.op, Op::Barrier(_))) {
        join_barriers(function);
    }
    super::simplify(function);
    let calls = || function.insts().filter(|inst| inst.op == Op::Call(callee));
    let Some(first) = calls().next().filter(|_| calls().count() > 1) else { return };
    // An argument that all calls agree on stays as it is, so that a fixed address stays fixed.
    let agreed =
        |(index, &arg): (usize, _)| calls().all(|call| call.args[index] == arg).then_some(arg);
    let agreed: Vec<_> = first.args.iter().enumerate().map(agreed).collect();

    // The block after a call takes the arguments, and for now zeros for the results.
    let mut cuts = Vec::new();
    function.rewrite(|b, inst| {
        if inst.op != Op::Call(callee) {
            return None;
        }
        let mut given = inst.args.clone();
        given.extend(inst.results.iter().map(|&result| b.constant(b.ty(result), 0)));
        let (next, params) = b.block_for(&given);
        b.terminate(Terminator::jump(next, given));
        cuts.push((next, vec![(b.block, 0)]));
        b.block = next;
        Some(Values::from(&params[agreed.len()..]))
    });

    let original = Graph::of(function);
    let header = dispatch(function, cuts);
    let params = function.blocks[header].params.clone();
    let (arguments, zeros) = params[1..].split_at(agreed.len());
    let arguments: Values =
        agreed.iter().zip(arguments).map(|(agreed, &own)| agreed.unwrap_or(own)).collect();
    let types = function.types(zeros);
    let mut b = Builder { function, block: header };
    let results = b.inst(Op::Call(callee), Flags::default(), &arguments, &types);
    function.replace_uses(&zeros.iter().copied().zip(results).collect());
    repair_values(function, &original);
    super::make_reducible(function);
    super::simplify(function);
}
