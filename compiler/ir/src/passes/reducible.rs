//! Gives every loop one entry, without copying code.
//!
//! Splits the graph into strongly connected components, and those again without their headers. A
//! component with several entries gets a dispatch block as its header: edges that enter it or go
//! back to an entry pass the dispatch block a selector, which names the block to go on to. Forward
//! edges and inner natural loops stay as they are, so work-items still meet where they did.
//!
//! That is not enough when the loop has barriers, which work-items must reach in the same iteration.
//! Then all of the kernel's barriers become one, which heads a loop around everything else.

use rustc_hash::{FxHashMap, FxHashSet};

use super::compact::compact;
use super::ssa::{self, Source};
use crate::analysis::{Cfg, Dominators};
use crate::{
    BlockId, Builder, Edge, Fence, Flags, Function, Op, Predicate, Scope, Terminator, Type, Value,
    Values,
};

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

struct Graph {
    cfg: Cfg,
    dominators: Dominators,
}

impl Graph {
    fn of(function: &Function) -> Self {
        let cfg = Cfg::of(function);
        Self { dominators: Dominators::of(&cfg), cfg }
    }

    /// The edge goes back, and closes no natural loop.
    fn is_irregular(&self, from: BlockId, to: BlockId) -> bool {
        self.cfg.is_back_edge(from, to) && !self.dominators.dominates(to, from)
    }

    fn is_irregular_target(&self, to: BlockId) -> bool {
        self.cfg.predecessors[to].iter().any(|&from| self.is_irregular(from, to))
    }
}

/// Carries values across dispatch blocks, to the blocks that had them in the `original` graph.
fn repair_values(function: &mut Function, original: &Graph) {
    let Graph { cfg, dominators } = Graph::of(function);
    ssa::repair(function, &cfg, &dominators, |home, block| {
        let parent = dominators.parent[block];
        let may_pass_home = parent.is_some_and(|parent| dominators.dominates(parent, home));
        let is_original = original.cfg.position[block].is_some();
        if dominators.dominates(home, block) {
            Source::Definition
        } else if is_original && !original.dominators.dominates(home, block) {
            Source::Nowhere
        } else if may_pass_home && cfg.predecessors[block].len() > 1 {
            Source::Parameter
        } else {
            Source::Dominator
        }
    });
    compact(function);
}

/// Cuts the kernel at each barrier, and after its entry block, and leads each cut through one
/// dispatch block that has a barrier. No other loop then has any.
fn join_barriers(function: &mut Function) {
    let mut joined = Fence { global: false, scope: Scope::Group };
    let mut b = Builder { block: function.entry(), function };
    b.inst(Op::Barrier(joined), Flags::default(), &[], &[]);
    compact(function);

    let mut cuts = Vec::new();
    function.rewrite(|b, inst| {
        let Op::Barrier(fence) = inst.op else { return None };
        joined.global |= fence.global;
        if fence.scope == Scope::Device {
            joined.scope = Scope::Device;
        }
        let next = b.function.new_block();
        b.terminate(Terminator::Jump(Edge::to(next)));
        cuts.push((next, vec![(b.block, 0)]));
        b.block = next;
        Some(Values::new())
    });
    let original = Graph::of(function);
    let header = dispatch(function, cuts);
    Builder { function, block: header }.inst(Op::Barrier(joined), Flags::default(), &[], &[]);
    function.blocks[header].insts.rotate_right(1);
    repair_values(function, &original);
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

/// Leads the edges of each entry to a new block, which goes on to that entry.
fn dispatch(function: &mut Function, entries: Vec<(BlockId, Vec<(BlockId, usize)>)>) -> BlockId {
    let header = function.new_block();
    let selector = function.add_param(header, Type::I32);
    // The entries share the header's other parameters: each takes the first ones of each type.
    let mut shared = FxHashMap::<(Type, usize), Value>::default();
    let mut onward = Vec::new();
    for &(target, _) in &entries {
        let mut counts = FxHashMap::<Type, usize>::default();
        let args = function.types(&function.blocks[target].params).into_iter().map(|ty| {
            let count = *counts.entry(ty).and_modify(|count| *count += 1).or_default();
            *shared.entry((ty, count)).or_insert_with(|| function.add_param(header, ty))
        });
        onward.push(Edge { target, args: args.collect() });
    }

    let params = function.blocks[header].params.clone();
    for (index, ((_, edges), onward)) in entries.into_iter().zip(&onward).enumerate() {
        for edge in edges {
            let old = std::mem::take(&mut function.edge_mut(edge).args);
            let mut given: FxHashMap<_, _> = onward.args.iter().copied().zip(old).collect();
            given.insert(selector, function.constant(Type::I32, index as u64));
            let args = params.iter().map(|&param| {
                given.remove(&param).unwrap_or_else(|| function.constant(function.ty(param), 0))
            });
            *function.edge_mut(edge) = Edge { target: header, args: args.collect() };
        }
    }

    let mut builder = Builder { function, block: header };
    let last = onward.pop().expect("there are several entries");
    for (index, edge) in onward.into_iter().enumerate() {
        let chosen = builder.compare_constant(Predicate::Eq, selector, index as u64);
        let next = builder.function.new_block();
        builder.terminate(Terminator::Branch(chosen, [edge, Edge::to(next)]));
        builder.block = next;
    }
    builder.terminate(Terminator::Jump(last));
    header
}
