//! Unrolls loops: in [`full`] where the number of trips is known and small, and in [`part`] where
//! a short loop's trips can be foreseen. Vulkan drivers do little of either, and a GPU cannot start
//! a load before the branch that leads to it.

mod full;
mod part;

use rustc_hash::FxHashMap;

use super::compact::compact;
use super::{canonicalize_loops, simplify};
use crate::analysis::{Cfg, Loops};
use crate::{Block, BlockId, Edge, Function, Op, Terminator, Value, Values};

/// A function grows by about this many instructions at most, as drivers compile slowly.
const GROWTH: usize = 6000;

/// A round unrolls one level of a nest.
const ROUNDS: usize = 4;

/// Leaves the loops with an operation that `is_costly` to copy. The function must be reducible.
pub fn unroll_in_full(function: &mut Function, is_costly: impl Fn(Op) -> bool) {
    let unroll = |function: &mut Function, each: &Loop, room: &mut usize| {
        let mut insts = each.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        if insts.any(|inst| matches!(inst.op, Op::Call(_)) || is_costly(inst.op)) {
            return None;
        }
        full::unroll(function, each, room)
    };
    let mut room = GROWTH;
    for _ in 0..ROUNDS {
        if !unroll_some(function, &mut room, unroll) {
            break;
        }
    }
}

pub fn unroll_in_part(function: &mut Function) {
    unroll_some(function, &mut { GROWTH }, part::unroll);
}

/// Offers each loop to `unroll`, inner ones first, unless a loop within it has been unrolled.
fn unroll_some(
    function: &mut Function,
    room: &mut usize,
    unroll: impl Fn(&mut Function, &Loop, &mut usize) -> Option<()>,
) -> bool {
    if !Cfg::of(function).has_loops() {
        return false;
    }
    let mut copy = function.clone();
    canonicalize_loops(&mut copy);
    let mut changed = Vec::new();
    for each in Loop::all(&copy) {
        let is_intact = !changed.iter().any(|header| each.holds(*header));
        if is_intact && unroll(&mut copy, &each, room).is_some() {
            changed.push(each.header());
        }
    }
    if !changed.is_empty() {
        simplify(&mut copy);
        skip_empty_blocks(&mut copy);
        *function = copy;
    }
    !changed.is_empty()
}

/// Takes out the blocks that the canonical form put on edges, so that they do not pile up.
fn skip_empty_blocks(function: &mut Function) {
    let cfg = Cfg::of(function);
    for &id in cfg.order.iter().rev() {
        let block = &function.blocks[id];
        if let (Terminator::Jump(onward), [], []) =
            (&block.terminator, &*block.params, &*block.insts)
            && let [edge] = cfg.edges_to(function, id)[..]
        {
            *function.edge_mut(edge) = onward.clone();
        }
    }
    compact(function);
}

/// A loop in canonical form.
struct Loop {
    preheader: BlockId,
    latch: BlockId,
    /// In reverse post-order, which is also the order of their numbers.
    blocks: Vec<BlockId>,
}

/// The values of one copy of a loop's body, by those of the original.
#[derive(Default)]
struct Copies(FxHashMap<Value, Value>);

impl Copies {
    fn of(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    fn all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.of(value)).collect()
    }
}

impl Loop {
    /// Each loop comes before the one around it.
    fn all(function: &Function) -> Vec<Self> {
        let cfg = Cfg::of(function);
        let loops = Loops::of(&cfg);
        let mut members = FxHashMap::<BlockId, Vec<BlockId>>::default();
        for &block in &cfg.order {
            loops.around(block).for_each(|header| members.entry(header).or_default().push(block));
        }
        let found = cfg.order.iter().rev().filter_map(|header| {
            let blocks = members.remove(header)?;
            let [preheader, latch] = cfg.predecessors[*header][..].try_into().ok()?;
            Some(Self { preheader, latch, blocks })
        });
        found.collect()
    }

    fn header(&self) -> BlockId {
        self.blocks[0]
    }

    fn holds(&self, block: BlockId) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }

    fn size(&self, function: &Function) -> usize {
        self.blocks.iter().map(|&block| function.blocks[block].insts.len() + 1).sum()
    }

    fn first_state(&self, function: &Function) -> Values {
        function.blocks[self.preheader].terminator.edges()[0].args.clone()
    }

    fn next_state(&self, function: &Function) -> Values {
        function.blocks[self.latch].terminator.edges()[0].args.clone()
    }

    /// Puts a copy of the body between the header and `from`, which jumps to it. Gives the copy of
    /// each block, and of each value.
    fn peel(&self, function: &mut Function, from: BlockId) -> (Vec<BlockId>, Copies) {
        let blocks: Vec<_> = self.blocks.iter().map(|_| function.new_block()).collect();
        let entry = std::mem::replace(function.edge_mut((from, 0)), Edge::to(blocks[0]));
        let params = function.blocks[self.header()].params.iter().copied();
        let mut copies = Copies(params.zip(entry.args).collect());
        for (&old, &new) in self.blocks.iter().zip(&blocks) {
            let mut block: Block = function.blocks[old].clone();
            if old == self.header() {
                block.params.clear();
            }
            let results = block.insts.iter_mut().flat_map(|inst| &mut inst.results);
            for value in block.params.iter_mut().chain(results) {
                let copy = function.new_value(function.ty(*value));
                copies.0.insert(std::mem::replace(value, copy), copy);
            }
            block.uses_mut().for_each(|value| *value = copies.of(*value));
            for edge in block.terminator.edges_mut() {
                if let Ok(index @ 1..) = self.blocks.binary_search(&edge.target) {
                    edge.target = blocks[index];
                }
            }
            function.blocks[new] = block;
        }
        (blocks, copies)
    }

    /// The latch among the blocks of a copy.
    fn latch_in(&self, blocks: &[BlockId]) -> BlockId {
        blocks[self.blocks.binary_search(&self.latch).expect("the latch is in the loop")]
    }
}
