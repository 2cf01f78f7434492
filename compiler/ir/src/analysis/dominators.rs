//! The dominator tree, by the iteration of Cooper, Harvey and Kennedy.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::BlockId;

pub struct Dominators {
    /// The immediate dominator; `None` for the entry.
    pub parent: SecondaryMap<BlockId, Option<BlockId>>,
    /// In reverse post-order.
    pub children: SecondaryMap<BlockId, Vec<BlockId>>,
    /// A block's pre-order number and the size of its subtree.
    span: SecondaryMap<BlockId, (u32, u32)>,
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Self {
        let entry = cfg.order[0];
        let mut parent = SecondaryMap::<_, Option<BlockId>>::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                let visited = cfg.predecessors[block].iter().rev().copied();
                let visited = visited.filter(|&from| from == entry || parent[from].is_some());
                let common = visited.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if cfg.position[a] > cfg.position[b] { &mut a } else { &mut b };
                        *later = parent[*later].expect("only the entry has no dominator");
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
        }

        let mut children = SecondaryMap::<_, Vec<_>>::new();
        let mut span = SecondaryMap::with_default((0, 1));
        for &block in &cfg.order {
            if let Some(parent) = parent[block] {
                children[parent].push(block);
            }
        }
        for &block in cfg.order.iter().rev() {
            if let Some(parent) = parent[block] {
                span[parent].1 += span[block].1;
            }
        }
        for &block in &cfg.order {
            let mut next = span[block].0 + 1;
            for &child in &children[block] {
                span[child].0 = next;
                next += span[child].1;
            }
        }
        Self { parent, children, span }
    }

    /// A block's place in a pre-order walk of the tree.
    pub fn preorder(&self, block: BlockId) -> u32 {
        self.span[block].0
    }

    /// Every path from the entry to `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let (first, count) = self.span[dominator];
        (first..first + count).contains(&self.span[block].0)
    }
}
