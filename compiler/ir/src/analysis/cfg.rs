//! The reachable blocks and their predecessors.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::{BlockId, Function};

pub struct Cfg {
    /// Reverse post-order: each block comes before its successors, back edges aside.
    pub order: Vec<BlockId>,
    /// The place in `order`; `None` for an unreachable block.
    pub position: SecondaryMap<BlockId, Option<u32>>,
    /// One entry for each edge from a reachable block.
    pub predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
}

impl Cfg {
    pub fn of(function: &Function) -> Self {
        let mut order = Vec::new();
        let mut seen = EntitySet::new();
        seen.insert(function.entry());
        let mut stack = vec![(function.entry(), function.blocks[function.entry()].successors())];
        while let Some((block, successors)) = stack.last_mut() {
            match successors.next_back() {
                Some(next) if seen.insert(next) => {
                    stack.push((next, function.blocks[next].successors()))
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();

        let mut position = SecondaryMap::new();
        let mut predecessors = SecondaryMap::<_, Vec<_>>::new();
        for (index, &block) in order.iter().enumerate() {
            position[block] = Some(index as u32);
            for successor in function.blocks[block].successors() {
                predecessors[successor].push(block);
            }
        }
        Self { order, position, predecessors }
    }

    /// Each edge to `target`, as its source and its index among the source's edges.
    pub fn edges_to(&self, function: &Function, target: BlockId) -> Vec<(BlockId, usize)> {
        let mut edges = Vec::new();
        for &from in &self.predecessors[target] {
            let successors = function.blocks[from].successors().enumerate();
            edges
                .extend(successors.filter(|&(_, to)| to == target).map(|(index, _)| (from, index)));
        }
        edges.sort();
        edges.dedup();
        edges
    }

    pub fn has_loops(&self) -> bool {
        let closes_loop =
            |to| self.predecessors[to].iter().any(|&from| self.is_back_edge(from, to));
        self.order.iter().copied().any(closes_loop)
    }

    /// The edge goes against `order`. In a reducible function, such an edge closes a loop.
    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.position[to] <= self.position[from]
    }
}
