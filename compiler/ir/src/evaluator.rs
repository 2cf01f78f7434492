//! Runs one work-item of a module, so that tests can compare the IR before and after a pass.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use half::f16;

use crate::{
    BinaryOp, CastOp, Function, FunctionId, Inst, Module, Op, Predicate, Space, Terminator, Type,
    Value, fold,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machine {
    pub argument_block: Vec<u8>,
    /// The bytes written so far, by space and address. Any other is a hash of its address.
    pub memory: BTreeMap<(u8, u64), u8>,
    /// What each volatile store wrote. The run stops when there are `max_trace` of them.
    pub trace: Vec<u64>,
    pub max_trace: usize,
}

impl Machine {
    pub fn run(&mut self, module: &Module) {
        self.call(module, module.kernel(), Vec::new());
    }

    pub fn byte(&self, space: Space, address: u64) -> u8 {
        let unwritten = (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8 ^ space as u8;
        self.memory.get(&(space as u8, address)).copied().unwrap_or(unwritten)
    }

    fn call(&mut self, module: &Module, id: FunctionId, mut args: Vec<u64>) -> Option<Vec<u64>> {
        let function = &module.functions[id];
        let mut values = SecondaryMap::<Value, u64>::new();
        function.values.iter().for_each(|(value, data)| values[value] = data.constant.unwrap_or(0));
        let mut block = &function.blocks[function.entry()];
        loop {
            block.params.iter().zip(args).for_each(|(&param, bits)| values[param] = bits);
            for inst in &block.insts {
                let args = inst.args.iter().map(|&arg| values[arg]).collect();
                let results = self.step(module, function, inst, args)?;
                for (&result, bits) in inst.results.iter().zip(results) {
                    values[result] = bits & function.ty(result).all_ones();
                }
            }
            let read = |list: &[Value]| list.iter().map(|&value| values[value]).collect();
            let edge = match &block.terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(test, edges) => &edges[usize::from(values[*test] == 0)],
                Terminator::Return(results) => return Some(read(results)),
            };
            (block, args) = (&function.blocks[edge.target], read(&edge.args));
        }
    }

    fn step(
        &mut self,
        module: &Module,
        function: &Function,
        inst: &Inst,
        args: Vec<u64>,
    ) -> Option<Vec<u64>> {
        let (from, to) = (function.types(&inst.args), function.types(&inst.results));
        let word =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let place = |access: crate::MemoryAccess| {
            assert_eq!(args[0] % u64::from(access.alignment), 0, "a false alignment");
            (from[0].space().expect("a pointer"), args[0])
        };
        Some(match inst.op {
            Op::Call(callee) => self.call(module, callee, args)?,
            Op::Barrier(_) => Vec::new(),
            Op::ObjectAddress(object) => vec![module.objects[object].address.into()],
            Op::Argument { offset } => {
                vec![word(&self.argument_block[offset as usize..][..to[0].bytes() as usize])]
            }
            Op::Load(access) => {
                let ((space, start), size) = (place(access), to[0].bytes() as usize);
                let bytes = (start..).take(size * to.len()).map(|at| self.byte(space, at));
                bytes.collect::<Vec<_>>().chunks(size).map(word).collect()
            }
            Op::Store(access) if access.volatile => {
                self.trace.push(args[1]);
                (self.trace.len() != self.max_trace).then(Vec::new)?
            }
            Op::Store(access) => {
                let ((space, start), size) = (place(access), from[1].bytes() as usize);
                let bytes = args[1..].iter().flat_map(|x| x.to_le_bytes().into_iter().take(size));
                self.memory.extend((start..).map(|at| (space as u8, at)).zip(bytes));
                Vec::new()
            }
            op => {
                let ty = from[from.len() - 1];
                vec![
                    fold::evaluate(op, ty, &args)
                        .unwrap_or_else(|| on_floats(op, ty, to[0], &args)),
                ]
            }
        })
    }
}

/// The operations on floats that lowering itself makes.
fn on_floats(op: Op, from: Type, to: Type, args: &[u64]) -> u64 {
    let decode = |bits: u64| match from {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    let encode = |x: f64| match to {
        Type::F16 => f16::from_f32(x as f32).to_bits().into(),
        Type::F32 => (x as f32).to_bits().into(),
        _ => x.to_bits(),
    };
    let (x, y) = (decode(args[0]), decode(args[args.len() - 1]));
    match op {
        Op::Binary(BinaryOp::FMin) => encode(x.min(y)),
        Op::Binary(BinaryOp::FMax) => encode(x.max(y)),
        Op::Cast(CastOp::FloatResize) => encode(x),
        Op::Cast(CastOp::FloatToSigned) => x as i64 as u64,
        Op::Cast(CastOp::FloatToUnsigned) => x as u64,
        Op::Compare(Predicate::FEq) => (x == y).into(),
        Op::Compare(Predicate::FNe) => x.partial_cmp(&y).is_some_and(|order| order.is_ne()).into(),
        Op::Compare(Predicate::FLt) => (x < y).into(),
        Op::Compare(Predicate::FLe) => (x <= y).into(),
        Op::Compare(Predicate::FUnordered) => x.partial_cmp(&y).is_none().into(),
        _ => panic!("cannot evaluate {op} on {args:?}"),
    }
}
