//! Turns a branch between two short computations into both of them and a choice of the results.
//! LLVM does the same, but not to a `switch`. Work-items run in step, and blocks are slow to compile.

use crate::analysis::Cfg;
use crate::{BlockId, Builder, Edge, Function, Inst, Terminator, Type, Values};

const LONGEST_SIDE: usize = 4;
const MOST_CHOICES: usize = 2;

/// True if a branch went.
pub fn flatten(function: &mut Function) -> bool {
    let cfg = Cfg::of(function);
    let mut changed = false;
    // Inner branches come first.
    for &block in cfg.order.iter().rev() {
        let Terminator::Branch(condition, edges) = &function.blocks[block].terminator else {
            continue;
        };
        let (condition, sides) = (*condition, edges.each_ref().map(|e| side(function, &cfg, e)));
        let [(_, yes), (_, no)] = &sides;
        let differing = || yes.args.iter().zip(&no.args).filter(|(x, y)| x != y);
        if yes.target != no.target
            || differing().count() > MOST_CHOICES
            || differing().any(|(&x, _)| matches!(function.ty(x), Type::Ptr(_)))
        {
            continue;
        }
        for skipped in sides.iter().filter_map(|(skipped, _)| *skipped) {
            for mut inst in std::mem::take(&mut function.blocks[skipped]).insts {
                // It now runs for operands that the branch kept from it.
                (inst.flags.no_signed_wrap, inst.flags.no_unsigned_wrap) = (false, false);
                function.blocks[block].insts.push(inst);
            }
        }
        let mut b = Builder { function, block };
        let pairs = yes.args.iter().zip(&no.args);
        let args: Values =
            pairs.map(|(&x, &y)| if x == y { x } else { b.select(condition, x, y) }).collect();
        b.terminate(Terminator::jump(yes.target, args));
        changed = true;
    }
    changed
}

/// The block that an edge passes, if it is short enough to run always, and the edge after it.
fn side(function: &Function, cfg: &Cfg, edge: &Edge) -> (Option<BlockId>, Edge) {
    let block = &function.blocks[edge.target];
    match &block.terminator {
        Terminator::Jump(next)
            if edge.args.is_empty()
                && cfg.predecessors[edge.target].len() == 1
                && block.insts.len() <= LONGEST_SIDE
                && block.insts.iter().all(Inst::is_cheap) =>
        {
            (Some(edge.target), next.clone())
        }
        _ => (None, edge.clone()),
    }
}
