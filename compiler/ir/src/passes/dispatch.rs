//! Dispatch blocks: several edges meet in one block, where a selector names the block to go on to.

use rustc_hash::FxHashMap;

use super::compact::compact;
use super::ssa::{self, Source};
use crate::analysis::{Cfg, Dominators};
use crate::{
    BlockId, Builder, Edge, Fence, Flags, Function, Op, Predicate, Scope, Terminator, Type, Value,
    Values,
};

pub struct Graph {
    pub cfg: Cfg,
    dominators: Dominators,
}

impl Graph {
    pub fn of(function: &Function) -> Self {
        let cfg = Cfg::of(function);
        Self { dominators: Dominators::of(&cfg), cfg }
    }

    /// The edge goes back, and closes no natural loop.
    pub fn is_irregular(&self, from: BlockId, to: BlockId) -> bool {
        self.cfg.is_back_edge(from, to) && !self.dominators.dominates(to, from)
    }

    pub fn is_irregular_target(&self, to: BlockId) -> bool {
        self.cfg.predecessors[to].iter().any(|&from| self.is_irregular(from, to))
    }
}

/// Carries values across dispatch blocks, to the blocks that had them in the `original` graph.
pub fn repair_values(function: &mut Function, original: &Graph) {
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
pub fn join_barriers(function: &mut Function) {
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

/// Leads the edges of each entry to a new block, which goes on to that entry. Its parameters are
/// the selector, those of the first entry, and any more that the others need.
pub fn dispatch(
    function: &mut Function,
    entries: Vec<(BlockId, Vec<(BlockId, usize)>)>,
) -> BlockId {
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
