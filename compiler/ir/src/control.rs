//! Building loops and branches. Each leaves the builder in the block that follows.

use crate::{BinaryOp, BlockId, Builder, Edge, Predicate, Terminator, Value, Values};

impl Builder<'_> {
    /// Runs `body` on an index from zero to below `count`, and on a state, which it gives anew.
    pub fn repeat(
        &mut self,
        count: Value,
        state: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let zero = self.constant(self.ty(count), 0);
        let any = self.compare(Predicate::Ne, count, zero);
        let run = |b: &mut Self| {
            let last = b.repeat_until(&[&[zero], state].concat(), |b, state| {
                let mut next = body(b, state[0], &state[1..]);
                next.insert(0, b.binary_constant(BinaryOp::Add, state[0], 1));
                (b.compare(Predicate::Eq, next[0], count), next)
            });
            last[1..].into()
        };
        self.if_else(any, run, |_| state.into())
    }

    /// Runs `body` at least once. It gives whether to stop, and the next state.
    pub fn repeat_until(
        &mut self,
        state: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> (Value, Values),
    ) -> Values {
        let (header, params) = self.block_for(state);
        self.terminate(Terminator::jump(header, state.into()));
        self.block = header;
        let (done, next) = body(self, &params);
        let exit = Edge::to(self.function.new_block());
        let again = Edge { target: header, args: next.clone() };
        self.terminate(Terminator::Branch(done, [exit.clone(), again]));
        self.block = exit.target;
        next
    }

    /// Gives the values of whichever side runs.
    pub fn if_else(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> Values,
        no: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let sides = [self.function.new_block(), self.function.new_block()];
        self.terminate(Terminator::Branch(condition, sides.map(Edge::to)));
        self.block = sides[0];
        let values = yes(self);
        let (join, results) = self.block_for(&values);
        self.terminate(Terminator::jump(join, values));
        self.block = sides[1];
        let values = no(self);
        self.terminate(Terminator::jump(join, values));
        self.block = join;
        results
    }

    /// A new block that takes such values, and its parameters.
    pub(crate) fn block_for(&mut self, values: &[Value]) -> (BlockId, Values) {
        let block = self.function.new_block();
        (block, values.iter().map(|&x| self.function.add_param(block, self.ty(x))).collect())
    }
}
