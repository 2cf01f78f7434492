//! Gives every loop one entry, without copying code.
//!
//! Splits the graph into strongly connected components, and those again without their headers. A
//! component with several entries gets a dispatch block as its header: edges that enter it or go
//! back to an entry pass the dispatch block a selector, which names the block to go on to. Forward
//! edges and inner natural loops stay as they are, so work-items still meet where they did.
//!
//! That is not enough when the loop has barriers, which work-items must reach in the same iteration.
//! Then all of the kernel's barriers become one, which heads a loop around everything else.

use rustc_hash::FxHashSet;

use super::dispatch::{Graph, dispatch, join_barriers, repair_values};
use crate::analysis::Cfg;
use crate::{BlockId, Function, Op};

pub fn make_reducible(function: &mut Function) {
    let mut original = Graph::of(function);
    if !original.cfg.order.iter().any(|&block| original.is_irregular_target(block)) {
        return;
    }
    let has_barrier = |&block: &BlockId| {
        function.blocks[block].insts.iter().any(|inst| matches!(inst.op, Op::Barrier(_)))
    };
    if cycles(function, &original.cfg, &original.cfg.order).iter().any(|cycle| {
        cycle.iter().any(has_barrier) && cycle.iter().any(|&b| original.is_irregular_target(b))
    }) {
        join_barriers(function);
        original = Graph::of(function);
    }

    // Each round handles one level of nesting.
    let mut regions = vec![original.cfg.order.clone()];
    while !regions.is_empty() {
        let cfg = Cfg::of(function);
        let level = std::mem::take(&mut regions);
        let level: Vec<_> =
            level.iter().flat_map(|region| cycles(function, &cfg, region)).collect();
        for mut cycle in level {
            let members: FxHashSet<_> = cycle.iter().copied().collect();
            let is_outside = |block: &BlockId| !members.contains(block);
            let is_entry = |block: &BlockId| cfg.predecessors[*block].iter().any(is_outside);
            let entries: Vec<_> = cycle.iter().copied().filter(is_entry).collect();
            if let [header] = entries[..] {
                cycle.retain(|&block| block != header);
            } else {
                let edges = entries.iter().map(|&entry| {
                    let mut edges = cfg.edges_to(function, entry);
                    edges.retain(|(from, _)| {
                        is_outside(from) || original.is_irregular(*from, entry)
                    });
                    (entry, edges)
                });
                let edges = edges.collect();
                dispatch(function, edges);
            }
            regions.push(cycle);
        }
    }
    repair_values(function, &original);
    super::simplify(function);
}

/// The strongly connected components of `region` that have several blocks, by Kosaraju's method.
fn cycles(function: &Function, cfg: &Cfg, region: &[BlockId]) -> Vec<Vec<BlockId>> {
    let mut unseen: FxHashSet<_> = region.iter().copied().collect();
    let mut unassigned = unseen.clone();
    let mut finished = Vec::new();
    let mut stack: Vec<_> = region.iter().map(|&block| (block, false)).collect();
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            finished.push(block);
        } else if unseen.remove(&block) {
            stack.push((block, true));
            stack.extend(function.blocks[block].successors().map(|next| (next, false)));
        }
    }

    let components = finished.into_iter().rev().map(|root| {
        let (mut component, mut stack) = (Vec::new(), vec![root]);
        while let Some(block) = stack.pop() {
            if unassigned.remove(&block) {
                component.push(block);
                stack.extend(&cfg.predecessors[block]);
            }
        }
        component
    });
    components.filter(|component| component.len() > 1).collect()
}
