//! Where each block goes, and the selector that names it.
//!
//! The *level* of an edge is the number of loops that it stays in. A selector holds the level above
//! the target's number, so one comparison tells whether an edge leaves a loop.

use cranelift_entity::SecondaryMap;
use scoria_interface::{Failure, FailureKind};
use scoria_ir::analysis::{Cfg, Dominators, Loops};
use scoria_ir::{BlockId, Function};

const BLOCK_BITS: u32 = 24;
const DEEPEST_LOOP: u32 = u32::MAX >> BLOCK_BITS;

pub struct Placement {
    cfg: Cfg,
    loops: Loops,
    /// The number of loops around a block, its own included.
    depth: SecondaryMap<BlockId, u32>,
    entries: SecondaryMap<BlockId, u32>,
    after_block: SecondaryMap<BlockId, Vec<BlockId>>,
    after_loop: SecondaryMap<BlockId, Vec<BlockId>>,
}

impl Placement {
    /// The selector of a return: that of the entry, which is no edge's target.
    pub const RETURN: u32 = 0;

    pub fn of(function: &Function) -> Result<Self, Failure> {
        let too_many = |what: String| {
            let log = format!("`{}` has more than {what}", function.name);
            Err(Failure::new(FailureKind::Limit, log))
        };
        if function.blocks.len() > 1 << BLOCK_BITS {
            return too_many(format!("{} blocks", 1 << BLOCK_BITS));
        }
        let cfg = Cfg::of(function);
        let loops = Loops::of(&cfg);
        let dominators = Dominators::of(&cfg);
        let mut depth = SecondaryMap::new();
        let mut entries = SecondaryMap::with_default(1);
        let mut after_block = SecondaryMap::<_, Vec<_>>::new();
        let mut after_loop = SecondaryMap::<_, Vec<_>>::new();
        for &block in &cfg.order {
            let Some(dominator) = dominators.parent[block] else { continue };
            let header = loops.is_header(block);
            let around = if header { loops.parent[block] } else { loops.innermost[block] };
            let level = around.map_or(0, |around| depth[around]);
            depth[block] = level + u32::from(header);
            if depth[block] > DEEPEST_LOOP {
                return too_many(format!("{DEEPEST_LOOP} loops inside one another"));
            }
            let predecessors = cfg.predecessors[block].iter();
            entries[block] = predecessors.filter(|&&p| !cfg.is_back_edge(p, block)).count() as u32;
            match loops.around(dominator).take_while(|&left| depth[left] > level).last() {
                Some(left) => after_loop[left].push(block),
                None => after_block[dominator].push(block),
            }
        }
        Ok(Self { cfg, loops, depth, entries, after_block, after_loop })
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.loops.is_header(block)
    }

    /// The number of ways into a block, back edges aside.
    pub fn entries(&self, block: BlockId) -> u32 {
        self.entries[block]
    }

    pub fn is_sole_entry(&self, from: BlockId, to: BlockId) -> bool {
        self.entries[to] == 1 && !self.cfg.is_back_edge(from, to)
    }

    /// The blocks that `block` immediately dominates without leaving a loop, in running order.
    pub fn after_block(&self, block: BlockId) -> &[BlockId] {
        &self.after_block[block]
    }

    /// The blocks just outside a loop whose immediate dominators are in it, in running order.
    pub fn after_loop(&self, header: BlockId) -> &[BlockId] {
        &self.after_loop[header]
    }

    pub fn level(&self, from: BlockId, to: BlockId) -> u32 {
        self.edge_selector(from, to) >> BLOCK_BITS
    }

    pub fn first_selector(level: u32) -> u32 {
        level << BLOCK_BITS
    }

    /// The selector of the forward edges to `block`.
    pub fn selector(&self, block: BlockId) -> u32 {
        Self::first_selector(self.depth[block] - u32::from(self.is_header(block))) | block.as_u32()
    }

    pub fn edge_selector(&self, from: BlockId, to: BlockId) -> u32 {
        self.selector(to) + Self::first_selector(self.cfg.is_back_edge(from, to).into())
    }
}
