//! The order in which a tile visits the blocks.
//!
//! It is topological, back edges aside, and keeps together the blocks of each loop and the blocks
//! that each block dominates. To have both, a block that leaves a loop counts as a child of that
//! loop's header, after the blocks inside it.

use cranelift_entity::SecondaryMap;
use scoria_ir::analysis::{Cfg, Dominators, Loops};
use scoria_ir::{BlockId, Function};

/// An index into [`Order::blocks`].
pub type Position = usize;

pub struct Order {
    pub blocks: Vec<BlockId>,
    pub position: SecondaryMap<BlockId, Position>,
    /// By position: the dominator, as adjusted for loops. The entry is its own.
    pub parent: Vec<Position>,
    /// By position: for a loop's header, its latch, which is its last block.
    pub latch: Vec<Option<Position>>,
    /// By position: the header of the innermost loop that holds the block and starts before it.
    pub enclosing: Vec<Option<Position>>,
}

impl Order {
    pub fn of(function: &Function) -> Self {
        let cfg = Cfg::of(function);
        let (dominators, loops) = (Dominators::of(&cfg), Loops::of(&cfg));
        let mut children = SecondaryMap::<BlockId, [Vec<BlockId>; 2]>::new();
        for &block in &cfg.order {
            let Some(dominator) = dominators.parent[block] else { continue };
            match loops
                .around(dominator)
                .take_while(|&header| !loops.contains(header, block))
                .last()
            {
                Some(left) => children[left][1].push(block),
                None => children[dominator][0].push(block),
            }
        }

        let (mut blocks, mut parent) = (Vec::new(), Vec::new());
        let mut position = SecondaryMap::new();
        let mut stack = vec![(function.entry(), 0)];
        while let Some((block, above)) = stack.pop() {
            position[block] = blocks.len();
            stack
                .extend(children[block].iter().flatten().rev().map(|&child| (child, blocks.len())));
            blocks.push(block);
            parent.push(above);
        }

        let latch = blocks.iter().map(|&block| {
            let last = cfg.predecessors[block].iter().map(|&from| position[from]).max();
            last.filter(|_| loops.is_header(block))
        });
        let enclosing = blocks.iter().map(|&block| {
            loops.around(block).find(|&header| header != block).map(|header| position[header])
        });
        let (latch, enclosing) = (latch.collect(), enclosing.collect());
        Self { blocks, position, parent, latch, enclosing }
    }

    /// The last block that can run between `definition` and a later run of `user`, which it
    /// dominates: the end of the outermost loop that holds the second but not the first.
    pub fn reach(&self, definition: Position, user: Position) -> Position {
        let around = std::iter::successors(Some(user), |&inner| self.enclosing[inner]);
        let entered = around.take_while(|&header| header > definition);
        entered.filter_map(|header| self.latch[header]).last().unwrap_or(user)
    }
}
