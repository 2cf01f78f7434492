//! Appending and rewriting instructions.

use std::collections::HashMap;

use crate::{
    BinaryOp, BlockId, CastOp, Flags, Function, Inst, MemoryAccess, Op, Predicate, Terminator,
    Type, UnaryOp, Value, Values,
};

/// Appends to the end of `block`.
pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub block: BlockId,
}

impl Function {
    /// The walker of lowering passes. `lower` sees each instruction, and either keeps it by giving
    /// `None`, or builds others in its place and gives the values that stand for its results. It
    /// may open new blocks; the rest of the old block follows in the builder's last one.
    pub fn rewrite(&mut self, mut lower: impl FnMut(&mut Builder, &Inst) -> Option<Values>) {
        let mut replacements = HashMap::new();
        for block in self.blocks.keys() {
            let insts = std::mem::take(&mut self.blocks[block].insts);
            let terminator = std::mem::take(&mut self.blocks[block].terminator);
            let mut builder = Builder { function: self, block };
            for inst in insts {
                match lower(&mut builder, &inst) {
                    Some(values) => replacements.extend(inst.results.into_iter().zip(values)),
                    None => builder.push(inst),
                }
            }
            builder.terminate(terminator);
        }
        self.replace_uses(&replacements);
    }
}

impl Builder<'_> {
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn push(&mut self, inst: Inst) {
        self.function.blocks[self.block].insts.push(inst);
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    pub fn inst(&mut self, op: Op, flags: Flags, args: &[Value], types: &[Type]) -> Values {
        let results: Values = types.iter().map(|&ty| self.function.new_value(ty)).collect();
        self.push(Inst { op, flags, args: args.into(), results: results.clone() });
        results
    }

    /// An instruction with one result and no flags.
    pub fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.inst(op, Flags::default(), args, &[ty])[0]
    }

    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.op(Op::Unary(op), &[x], self.ty(x))
    }

    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.op(Op::Binary(op), &[x, y], self.ty(x))
    }

    pub fn binary_constant(&mut self, op: BinaryOp, x: Value, bits: u64) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.binary(op, x, y)
    }

    pub fn compare(&mut self, predicate: Predicate, x: Value, y: Value) -> Value {
        self.op(Op::Compare(predicate), &[x, y], Type::Bool)
    }

    pub fn compare_constant(&mut self, predicate: Predicate, x: Value, bits: u64) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.compare(predicate, x, y)
    }

    pub fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        self.op(Op::Select, &[condition, x, y], self.ty(x))
    }

    pub fn cast(&mut self, op: CastOp, x: Value, ty: Type) -> Value {
        self.op(Op::Cast(op), &[x], ty)
    }

    /// Truncates an integer to `ty`, or widens it with `extension`.
    pub fn resize(&mut self, extension: CastOp, x: Value, ty: Type) -> Value {
        match ty.bits().cmp(&self.ty(x).bits()) {
            std::cmp::Ordering::Less => self.cast(CastOp::Trunc, x, ty),
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Greater => self.cast(extension, x, ty),
        }
    }

    /// Gives a number's bits the type `ty`, of the same width.
    pub fn reinterpret(&mut self, x: Value, ty: Type) -> Value {
        if self.ty(x) == ty { x } else { self.cast(CastOp::Bitcast, x, ty) }
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.op(Op::PtrAdd, &[pointer, bytes], self.ty(pointer))
    }

    pub fn ptr_add_constant(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(self.ty(pointer).as_integer(), bytes as u64);
        self.ptr_add(pointer, bytes)
    }

    pub fn load(&mut self, access: MemoryAccess, pointer: Value, ty: Type, count: usize) -> Values {
        self.inst(Op::Load(access), Flags::default(), &[pointer], &vec![ty; count])
    }

    pub fn store(&mut self, access: MemoryAccess, pointer: Value, values: &[Value]) {
        let args: Values = [pointer].iter().chain(values).copied().collect();
        self.inst(Op::Store(access), Flags::default(), &args, &[]);
    }
}
