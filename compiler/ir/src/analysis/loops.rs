//! The natural loops of a reducible function. A loop is named by its header.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::BlockId;

pub struct Loops {
    /// The innermost loop around a block. A header is in its own loop.
    pub innermost: SecondaryMap<BlockId, Option<BlockId>>,
    /// The loop around a loop.
    pub parent: SecondaryMap<BlockId, Option<BlockId>>,
}

impl Loops {
    pub fn of(cfg: &Cfg) -> Self {
        let mut loops = Self { innermost: SecondaryMap::new(), parent: SecondaryMap::new() };
        // Inner loops first: walking back from the latches then meets them as finished units.
        for &header in cfg.order.iter().rev() {
            let latches =
                cfg.predecessors[header].iter().filter(|&&from| cfg.is_back_edge(from, header));
            let mut stack: Vec<_> = latches.copied().collect();
            if !stack.is_empty() {
                loops.innermost[header] = Some(header);
            }
            while let Some(block) = stack.pop() {
                match loops.around(block).last() {
                    Some(outermost) if outermost == header => {}
                    Some(inner) => {
                        loops.parent[inner] = Some(header);
                        stack.extend(&cfg.predecessors[inner]);
                    }
                    None => {
                        loops.innermost[block] = Some(header);
                        stack.extend(&cfg.predecessors[block]);
                    }
                }
            }
        }
        loops
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost[block] == Some(block)
    }

    /// The loops around `block`, from the innermost out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |&header| self.parent[header])
    }

    pub fn contains(&self, header: BlockId, block: BlockId) -> bool {
        self.around(block).any(|around| around == header)
    }
}
