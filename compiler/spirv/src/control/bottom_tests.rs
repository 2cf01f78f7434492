//! Moves the test that ends a loop's body into its latch.
//!
//! That is how a `do` loop looks in SPIR-V. NVIDIA's compiler takes a test anywhere else for the
//! top of a `while` loop, and rotates the loop by copying its whole body in front.

use scoria_ir::analysis::Cfg;
use scoria_ir::{BlockId, Function, Terminator, Values};

use super::{Construct, Constructs};

/// Leaves the arms of the test unreachable.
pub fn move_to_latches(function: &mut Function, constructs: &mut Constructs) {
    let cfg = Cfg::of(function);
    for &header in &cfg.order {
        let Some(Construct::Loop { merge, latch }) = constructs[header] else { continue };
        let &[test] = &cfg.predecessors[cfg.predecessors[latch][0]][..] else { continue };
        let Terminator::Branch(condition, arms) = &function.blocks[test].terminator else {
            continue;
        };
        let onward = |block: BlockId| match &function.blocks[block] {
            block if block.insts.is_empty() => block.terminator.edges().first().cloned(),
            _ => None,
        };
        let edges = arms.each_ref().map(|arm| match onward(arm.target)? {
            edge if edge.target == latch => onward(latch),
            edge => (edge.target == merge).then_some(edge),
        });
        if let [Some(yes), Some(no)] = edges {
            function.blocks[latch].terminator = Terminator::Branch(*condition, [yes, no]);
            function.blocks[test].terminator = Terminator::jump(latch, Values::new());
            constructs[test] = None;
        }
    }
}
