//! Lays control flow out in one line where lanes may disagree, and keeps it where they cannot.
//!
//! This is partial linearisation, after Moll and Hack. Each block has a set of later blocks at
//! which other lanes may be *waiting* while it runs. On leaving a block, the tile goes to the
//! earliest block that has lanes, and the rest stay waiting. A uniform branch stays a branch, as
//! only one of its targets gains lanes. A block that may be entered with no lanes is skipped then.

use std::collections::BTreeSet;

use scoria_ir::{Block, Inst, Terminator};

use super::{Order, Position};

/// Running this many pure instructions for no lane costs less than a test and a branch.
const CHEAP_INSTRUCTIONS: usize = 6;

/// All by position.
pub struct Schedule {
    pub waiting: Vec<BTreeSet<Position>>,
    /// The block can be entered without an edge having sent it a lane.
    pub may_be_empty: Vec<bool>,
    /// Where to go if it is, unless the block may as well run.
    pub skip: Vec<Option<Position>>,
    pub exits: Vec<Exit>,
}

/// Where the tile goes after a block.
#[derive(Clone, Copy)]
pub enum Exit {
    Return,
    /// Whichever edges the lanes take.
    To(Position),
    /// By the edge that they all take.
    Either([Position; 2]),
}

impl Schedule {
    pub fn new(order: &Order) -> Self {
        let count = order.blocks.len();
        Self {
            waiting: vec![BTreeSet::new(); count],
            may_be_empty: vec![false; count],
            skip: vec![None; count],
            exits: vec![Exit::Return; count],
        }
    }

    /// Lanes may be waiting at `target` while `position` runs, so an edge must merge with them.
    pub fn is_waiting(&self, position: Position, target: Position) -> bool {
        self.waiting[position].contains(&target)
    }

    /// Works out where `block` leads. True if that changed what is known of an earlier block.
    pub fn leave(
        &mut self,
        order: &Order,
        position: Position,
        block: &Block,
        divergent: bool,
    ) -> bool {
        let waiting = self.waiting[position].clone();
        let targets: Vec<_> = block.successors().map(|target| order.position[target]).collect();
        let runs_empty =
            matches!(targets[..], [target] if waiting.contains(&target)) && is_cheap(block);
        let skips = self.may_be_empty[position] && !waiting.is_empty() && !runs_empty;
        self.skip[position] = skips.then(|| self.advance(&waiting, &[], None));

        self.exits[position] = match block.terminator {
            Terminator::Return(_) => Exit::Return,
            Terminator::Jump(_) if targets[0] <= position => {
                let known = self.waiting[targets[0]].len();
                self.waiting[targets[0]].extend(&waiting);
                self.exits[position] = Exit::To(targets[0]);
                return self.waiting[targets[0]].len() != known;
            }
            Terminator::Jump(_) => {
                Exit::To(self.advance(&waiting, &targets, (!runs_empty).then_some(targets[0])))
            }
            Terminator::Branch(..) if divergent => Exit::To(self.advance(&waiting, &targets, None)),
            Terminator::Branch(..) => Exit::Either(
                [targets[0], targets[1]]
                    .map(|target| self.advance(&waiting, &[target], Some(target))),
            ),
        };
        false
    }

    /// Goes to the earliest of `waiting` and `targets`. `occupied` is sure to have lanes.
    fn advance(
        &mut self,
        waiting: &BTreeSet<Position>,
        targets: &[Position],
        occupied: Option<Position>,
    ) -> Position {
        let candidates = || waiting.iter().chain(targets).copied();
        let next = candidates().min().expect("there is somewhere to go");
        self.waiting[next].extend(candidates().filter(|&later| later != next));
        self.may_be_empty[next] |= occupied != Some(next);
        next
    }
}

fn is_cheap(block: &Block) -> bool {
    block.insts.len() <= CHEAP_INSTRUCTIONS && block.insts.iter().all(Inst::is_cheap)
}
