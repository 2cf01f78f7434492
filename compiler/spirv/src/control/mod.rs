//! Gives any reducible function the nested control flow that SPIR-V asks for.
//!
//! Each block is placed once, after the terminator of its immediate dominator or after the loop
//! that it leaves ([`placement`]). A block with one way in goes into the arm of its branch. An edge
//! to any other block falls out of the constructs around it, as a [`Flow`] that remembers where it
//! is bound. The block then runs under the guard `selector == block`, which is left out when no
//! edge that gets that far is bound elsewhere, so plain branches and loops stay plain. A back edge
//! falls to the end of the loop's body and an exit breaks. Work-items therefore meet again before
//! every block that several edges reach, and at the end of every iteration.

mod bottom_tests;
mod flow;
mod placement;
mod repair;

use std::collections::HashMap;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use scoria_interface::Failure;
use scoria_ir::{Block, BlockId, Builder, Edge, Function, Op, Predicate, Terminator, Type, Value};

use flow::Flow;
use placement::Placement;

/// Past this depth blocks follow one another under guards, because drivers limit nesting.
const DEEPEST_SELECTION: u32 = 32;

/// The construct that a block opens.
#[derive(Clone, Copy)]
pub enum Construct {
    Selection { merge: BlockId },
    Loop { merge: BlockId, latch: BlockId },
}

pub type Constructs = SecondaryMap<BlockId, Option<Construct>>;

/// Afterwards the blocks are numbered in the order of the program's text, and only the last one
/// returns. `even_argument` is the offset of a word that the driver cannot know to be even, if its
/// loops need [`Structurizer::break_never`].
pub fn structurize(
    function: &mut Function,
    even_argument: Option<u32>,
) -> Result<Constructs, Failure> {
    scoria_ir::passes::separate_barrier_loops(function);
    let placement = Placement::of(function)?;
    let source = std::mem::take(&mut function.blocks);
    let entry = function.new_block();
    let params = source[entry].params.clone();
    function.blocks[entry].params = params.clone();

    let mut this = Structurizer {
        function,
        source,
        placement,
        constructs: Constructs::new(),
        replacements: HashMap::new(),
        loops: Vec::new(),
        even_argument,
    };
    let start = this.flow(entry, Placement::RETURN, &params);
    let end = this.sequence(vec![entry], start, 0);

    let Structurizer { mut constructs, replacements, .. } = this;
    let results = end.values(&function.results.clone(), function);
    function.blocks[end.block].terminator = Terminator::Return(results);
    function.replace_uses(&replacements);
    repair::restore_dominance(function);
    bottom_tests::move_to_latches(function, &mut constructs);
    Ok(constructs)
}

struct Structurizer<'a> {
    function: &'a mut Function,
    source: PrimaryMap<BlockId, Block>,
    placement: Placement,
    constructs: Constructs,
    replacements: HashMap<Value, Value>,
    /// The loops being built, from the outermost in.
    loops: Vec<Exits>,
    even_argument: Option<u32>,
}

#[derive(Default)]
struct Exits {
    breaks: Vec<Flow>,
    /// For each source edge among the breaks, the number of loops that it stays in.
    levels: Vec<u32>,
}

impl Structurizer<'_> {
    /// Places the blocks of `queue`, last first, with all that they dominate.
    fn sequence(&mut self, mut queue: Vec<BlockId>, mut flow: Flow, depth: u32) -> Flow {
        while let Some(block) = queue.pop() {
            let entries = self.placement.entries(block);
            if flow.edges == entries {
                flow = self.place(block, flow, &mut queue, depth);
                continue;
            }
            let bound_here = self.test(&flow, Predicate::Eq, self.placement.selector(block));
            flow = self.selection(flow.block, bound_here, |this, arm, start| {
                let edges = if arm == 0 { entries } else { flow.edges - entries };
                let flow = Flow { block: start, edges, ..flow.clone() };
                match arm {
                    0 if depth < DEEPEST_SELECTION => this.sequence(vec![block], flow, depth + 1),
                    0 => this.place(block, flow, &mut queue, depth + 1),
                    _ => flow,
                }
            });
        }
        flow
    }

    /// Places `block`, or the loop that it heads, and queues the blocks that follow.
    fn place(&mut self, block: BlockId, flow: Flow, queue: &mut Vec<BlockId>, depth: u32) -> Flow {
        let params = std::mem::take(&mut self.source[block].params);
        let types = self.function.types(&params);
        let args = flow.values(&types, self.function);
        if !self.placement.is_header(block) {
            let pairs = params.into_iter().zip(args);
            self.replacements.extend(pairs.filter(|(param, arg)| param != arg));
            return self.place_code(block, flow.block, queue, depth);
        }

        let header = self.jump_to_new_block(flow.block, &args);
        self.function.blocks[header].params = params;
        let body = self.jump_to_new_block(header, &[]);
        self.loops.push(Exits::default());
        let body = self.even_argument.map_or(body, |offset| self.break_never(body, offset));
        let mut inside = Vec::new();
        let end = self.place_code(block, body, &mut inside, depth + 1);
        let mut end = self.sequence(inside, end, depth + 1);
        if self.exits().levels.is_empty() {
            // An endless loop gets a break that is never taken, so that every block is reachable.
            let never = self.function.constant(Type::Bool, 0);
            let exit = self.flow(end.block, Placement::RETURN, &[]);
            end.block = self.break_if(never, 0, exit, &[0]);
        }
        let latch = self.jump_to_new_block(end.block, &[]);
        let args = end.values(&types, self.function);
        self.function.blocks[latch].terminator = Terminator::jump(header, args);

        let exits = self.loops.pop().expect("the loop is open");
        let mut flow = Flow::join(&exits.breaks, self.function);
        self.constructs[header] = Some(Construct::Loop { merge: flow.block, latch });
        let level = self.level();
        let further: Vec<_> = exits.levels.into_iter().filter(|&other| other < level).collect();
        if !further.is_empty() {
            let leaves = self.test(&flow, Predicate::ULt, Placement::first_selector(level));
            let exit = Flow { edges: further.len() as u32, ..flow.clone() };
            flow.edges -= exit.edges;
            flow.block = self.break_if(leaves, 0, exit, &further);
        }
        queue.extend(self.placement.after_loop(block).iter().rev());
        flow
    }

    /// Moves the instructions and the terminator of `block` to the end of `at`.
    fn place_code(
        &mut self,
        block: BlockId,
        at: BlockId,
        queue: &mut Vec<BlockId>,
        depth: u32,
    ) -> Flow {
        let Block { insts, terminator, .. } = std::mem::take(&mut self.source[block]);
        self.function.blocks[at].insts.extend(insts);
        let mut nested = Vec::new();
        let flow = match terminator {
            Terminator::Return(values) => self.flow(at, Placement::RETURN, &values),
            Terminator::Jump(edge) => self.follow(block, &edge, at),
            Terminator::Branch(condition, edges) => {
                let levels = edges.each_ref().map(|edge| self.placement.level(block, edge.target));
                if let Some(arm) = levels.iter().position(|&level| level < self.level()) {
                    let exit = self.follow(block, &edges[arm], at);
                    let next = self.break_if(condition, arm, exit, &[levels[arm]]);
                    self.follow(block, &edges[1 - arm], next)
                } else {
                    self.selection(at, condition, |this, arm, start| {
                        let target = edges[arm].target;
                        let flow = this.follow(block, &edges[arm], start);
                        if depth >= DEEPEST_SELECTION
                            || !this.placement.is_sole_entry(block, target)
                        {
                            return flow;
                        }
                        nested.push(target);
                        this.sequence(vec![target], flow, depth + 1)
                    })
                }
            }
        };
        let followers = self.placement.after_block(block).iter().rev();
        queue.extend(followers.filter(|follower| !nested.contains(follower)));
        flow
    }

    /// Ends `head` with an if and an else, which `arm` builds from their index and first block.
    fn selection(
        &mut self,
        head: BlockId,
        condition: Value,
        mut arm: impl FnMut(&mut Self, usize, BlockId) -> Flow,
    ) -> Flow {
        let [(then, then_end), (other, other_end)] = [0, 1].map(|index| {
            let start = self.function.new_block();
            (start, arm(self, index, start))
        });
        let flow = Flow::join(&[then_end, other_end], self.function);
        self.branch(head, condition, [then, other], flow.block);
        flow
    }

    /// Breaks with `exit` in the given arm of a branch, and returns the block of the other arm.
    fn break_if(&mut self, condition: Value, arm: usize, exit: Flow, levels: &[u32]) -> BlockId {
        let mut targets = [self.function.new_block(), self.function.new_block()];
        let [leave, stay] = targets;
        targets.rotate_left(arm);
        self.branch(exit.block, condition, targets, stay);
        self.exits().breaks.push(Flow { block: leave, ..exit });
        self.exits().levels.extend(levels);
        stay
    }

    /// Opens a loop's body with a break that is never taken, so that what the body computes leaves
    /// the loop through parameters that the driver cannot remove. Without them, lavapipe 22 lets
    /// the iterations of other work-items overwrite the values of one that has left.
    fn break_never(&mut self, body: BlockId, even_argument: u32) -> BlockId {
        let mut builder = Builder { function: self.function, block: body };
        let word = builder.op(Op::Argument { offset: even_argument }, &[], Type::I32);
        let odd = builder.from_bits(word, Type::Bool);
        let exit = Flow { edges: 0, ..self.flow(body, Placement::RETURN, &[]) };
        self.break_if(odd, 0, exit, &[])
    }

    fn branch(&mut self, head: BlockId, condition: Value, targets: [BlockId; 2], merge: BlockId) {
        let edges = targets.map(Edge::to);
        self.function.blocks[head].terminator = Terminator::Branch(condition, edges);
        self.constructs[head] = Some(Construct::Selection { merge });
    }

    fn jump_to_new_block(&mut self, from: BlockId, args: &[Value]) -> BlockId {
        let target = self.function.new_block();
        self.function.blocks[from].terminator = Terminator::jump(target, args.into());
        target
    }

    fn follow(&mut self, from: BlockId, edge: &Edge, at: BlockId) -> Flow {
        self.flow(at, self.placement.edge_selector(from, edge.target), &edge.args)
    }

    fn flow(&mut self, block: BlockId, selector: u32, args: &[Value]) -> Flow {
        let selector = self.function.constant(Type::I32, selector.into());
        Flow::new(block, selector, args, self.function)
    }

    fn test(&mut self, flow: &Flow, predicate: Predicate, selector: u32) -> Value {
        let mut builder = Builder { function: self.function, block: flow.block };
        let selector = builder.constant(Type::I32, selector.into());
        builder.compare(predicate, flow.selector, selector)
    }

    fn level(&self) -> u32 {
        self.loops.len() as u32
    }

    fn exits(&mut self) -> &mut Exits {
        self.loops.last_mut().expect("only loops have exits")
    }
}
