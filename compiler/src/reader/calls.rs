//! Calls: of functions, of the primitives in `shaders/primitives.h`, and of LLVM's intrinsics.

use scoria_interface::{Failure, FailureKind};
use scoria_ir::{
    BinaryOp, CastOp, Fence, Flags, Op, Query, Scope, Space, SubGroupOp, Type, UnaryOp, Values,
};

use super::body::Body;
use super::casts::change_space;
use super::integer::Int;
use super::transfers::{Source, transfer};
use super::{Result, float_intrinsics, integer_intrinsics, shape, unsupported};
use crate::llvm::{self, TypeKind};
use crate::optimize::source_name;

fn primitive(name: &str) -> Option<Op> {
    let fence = |reach| match reach {
        "local" => Some(Fence { global: false, scope: Scope::Group }),
        "group" => Some(Fence { global: true, scope: Scope::Group }),
        "device" => Some(Fence { global: true, scope: Scope::Device }),
        _ => None,
    };
    let (stem, last) = name.strip_prefix("__scoria_")?.rsplit_once('_')?;
    let dimension = last.parse().ok().filter(|&dimension| dimension < 3);
    Some(match (stem, last) {
        ("global_id", _) => Op::Query(Query::GlobalId(dimension?)),
        ("global_offset", _) => Op::Query(Query::GlobalOffset(dimension?)),
        ("global_size", _) => Op::Query(Query::GlobalSize(dimension?)),
        ("group_id", _) => Op::Query(Query::GroupId(dimension?)),
        ("group_count", _) => Op::Query(Query::GroupCount(dimension?)),
        ("local_id", _) => Op::Query(Query::LocalId(dimension?)),
        ("local_size", _) => Op::Query(Query::LocalSize(dimension?)),
        ("enqueued_local_size", _) => Op::Query(Query::EnqueuedLocalSize(dimension?)),
        ("work", "dimensions") => Op::Query(Query::WorkDimensions),
        ("barrier", reach) => Op::Barrier(fence(reach)?),
        ("fence", reach) => Op::Fence(fence(reach)?),
        ("lanes", "ballot") => Op::SubGroup(SubGroupOp::Ballot),
        ("lanes", "shuffle") => Op::SubGroup(SubGroupOp::Shuffle),
        ("lanes", "barrier") => Op::SubGroup(SubGroupOp::Barrier),
        ("umul_high", _) => Op::Binary(BinaryOp::UMulHigh),
        ("smul_high", _) => Op::Binary(BinaryOp::SMulHigh),
        ("native", "recip") => Op::Unary(UnaryOp::NativeRecip),
        ("native", "rsqrt") => Op::Unary(UnaryOp::NativeRsqrt),
        ("native", "exp2") => Op::Unary(UnaryOp::NativeExp2),
        ("native", "log2") => Op::Unary(UnaryOp::NativeLog2),
        ("native", "sin") => Op::Unary(UnaryOp::NativeSin),
        ("native", "cos") => Op::Unary(UnaryOp::NativeCos),
        _ => return None,
    })
}

/// An intrinsic's name without `llvm.` and the types at its end.
fn intrinsic_name(name: &str) -> String {
    let is_type = |word: &str| {
        word.starts_with(['i', 'f', 'p', 'v'])
            && word[1..].starts_with(|c: char| c.is_ascii_digit())
    };
    name.split('.').skip(1).take_while(|word| !is_type(word)).collect::<Vec<_>>().join(".")
}

impl<'c> Body<'_, '_, 'c> {
    pub fn call(&mut self, call: llvm::Value<'c>) -> Result<Values> {
        let Some(callee) = call.callee() else { return unsupported(call) };
        if callee.is_intrinsic() {
            return self.intrinsic(call, &intrinsic_name(&callee.name()));
        }
        let (args, types) = (self.all_parts(call.arguments())?, shape::types(call.ty())?);
        let name = callee.name();
        if let Some(&id) = self.kernel.function_ids.get(&callee) {
            return Ok(self.b.inst(Op::Call(id), Flags::default(), &args, &types));
        }
        if let Some(op) = primitive(&name) {
            if matches!(op, Op::Barrier(_)) && call.block().function() != self.kernel.source {
                let log = format!("'{}' has a barrier and was not inlined", self.b.function.name);
                return Err(Failure::new(FailureKind::Bug, log));
            }
            return Ok(self.b.inst(op, Flags::default(), &args, &types));
        }
        let result = match (name.as_str(), &args[..], &types[..]) {
            ("__scoria_printf_buffer", [], [_]) => {
                let offset = self.kernel.printf_offset();
                self.block_address(offset)
            }
            (
                "__to_global" | "__to_local" | "__to_private",
                &[pointer],
                &[ty @ Type::Ptr(space)],
            ) => {
                let (b, generic) = (&mut self.b, Type::Ptr(Space::Generic));
                let pointer = change_space(b, pointer, generic);
                let bits = b.to_bits(pointer, Type::I64);
                let (fits, null) = (b.points_into(bits, space), b.constant(ty, 0));
                let narrowed = change_space(b, pointer, ty);
                b.select(fits, narrowed, null)
            }
            ("__translate_sampler_initializer" | "__scoria_sampler_bits", &[x], &[Type::I32]) => x,
            (_, &[texels, ..], &[Type::Ptr(Space::Global)])
                if name.contains("__scoria_image_texels") =>
            {
                texels
            }
            (_, [_, words @ ..], _) if name.contains("__scoria_image_description") => {
                return Ok(words.into());
            }
            _ => {
                let log = format!("the function '{}' is not defined", source_name(callee));
                return Err(Failure::new(FailureKind::Program, log));
            }
        };
        Ok([result][..].into())
    }

    fn intrinsic(&mut self, call: llvm::Value<'c>, name: &str) -> Result<Values> {
        match name {
            "assume"
            | "lifetime.start"
            | "lifetime.end"
            | "invariant.start"
            | "invariant.end"
            | "experimental.noalias.scope.decl"
            | "donothing"
            | "sideeffect"
            | "fake.use"
            | "prefetch"
            | "var.annotation"
            | "stacksave"
            | "stackrestore"
            | "is.constant"
            | "trap"
            | "debugtrap" => self.zeros(call.ty()),
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "arithmetic.fence"
            | "launder.invariant.group"
            | "strip.invariant.group" => self.parts(call.operand(0)),
            "objectsize" => {
                self.parts(call.ty().int(if call.operand(1).as_int() == Some(0) { -1 } else { 0 }))
            }
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.transfer(call, name)
            }
            "ptrmask" => self.by_lanes(call.ty(), call.arguments(), |b, args| {
                // As an offset, so that the pointer keeps its origin.
                let (pointer, ty) = (args[0][0], b.ty(args[0][0]).as_integer());
                let (address, mask) =
                    (b.to_bits(pointer, ty), b.resize(CastOp::SExt, args[1][0], ty));
                let masked = b.binary(BinaryOp::And, address, mask);
                let bytes = b.binary(BinaryOp::Sub, masked, address);
                Ok([b.ptr_add(pointer, bytes)][..].into())
            }),
            _ => match (float_intrinsics::operation(name), name.strip_prefix("vector.reduce.")) {
                (Some(op), _) => self.apply(op, call, call.arguments()),
                (_, Some(operation)) => self.reduce(call, operation),
                _ => self.expand(call, name),
            },
        }
    }

    fn transfer(&mut self, call: llvm::Value<'c>, name: &str) -> Result<Values> {
        let volatile = call.operand(3).as_int() != Some(0);
        let mut place =
            |index| self.place(call.operand(index), call.parameter_alignment(index), volatile);
        let to = place(0)?;
        let from = match name {
            "memmove" => Source::Move(place(1)?),
            "memcpy" | "memcpy.inline" => Source::Copy(place(1)?),
            _ => Source::Byte(self.scalar(call.operand(1))?),
        };
        let length = self.scalar(call.operand(2))?;
        transfer(&mut self.b, to, from, length);
        Ok(Values::new())
    }

    /// An intrinsic that takes several operations for each lane.
    fn expand(&mut self, call: llvm::Value<'c>, name: &str) -> Result<Values> {
        let widths: Option<Vec<_>> = call.arguments().map(|x| x.ty().scalar().int_bits()).collect();
        let is_struct = call.ty().kind() == TypeKind::LLVMStructTypeKind;
        let last = if is_struct { call.ty().fields().last() } else { Some(call.ty()) };
        let Some(last) = last.map(llvm::Type::scalar) else { return unsupported(call) };
        let fields = shape::fields(last)?;
        self.by_lanes(call.ty(), call.arguments(), |b, args| {
            let result = match (&widths, last.int_bits(), &fields[..]) {
                (Some(widths), Some(bits), _) => {
                    let args =
                        widths.iter().zip(args).map(|(&bits, x)| Int::from_parts(b, bits, x));
                    let args: Vec<_> = args.collect();
                    integer_intrinsics::lower(b, name, &args, bits)
                }
                (None, _, &[field]) => float_intrinsics::lower(b, name, &args.concat(), field),
                _ => None,
            };
            result.map_or_else(|| unsupported(call), Ok)
        })
    }

    fn reduce(&mut self, call: llvm::Value<'c>, operation: &str) -> Result<Values> {
        use BinaryOp::*;
        let op = match operation {
            "add" => Add,
            "mul" => Mul,
            "and" => And,
            "or" => Or,
            "xor" => Xor,
            "umin" => UMin,
            "umax" => UMax,
            "smin" => SMin,
            "smax" => SMax,
            "fadd" => FAdd,
            "fmul" => FMul,
            "fmin" | "fminimum" => FMin,
            "fmax" | "fmaximum" => FMax,
            _ => return unsupported(call),
        };
        let lanes = call.arguments().map(|x| self.lanes(x)).collect::<Result<Vec<_>>>()?.concat();
        let b = &mut self.b;
        let result = lanes.into_iter().reduce(|x, y| match call.ty().int_bits() {
            Some(bits) if bits > 1 || !matches!(op, And | Or | Xor) => {
                let [x, y] = [x, y].map(|parts| Int::from_parts(b, bits, &parts));
                x.binary(b, op, &y).into_parts(b)
            }
            _ if operation.ends_with("imum") => {
                [float_intrinsics::extreme(b, op, x[0], y[0])][..].into()
            }
            _ => [b.binary(op, x[0], y[0])][..].into(),
        });
        Ok(result.unwrap_or_default())
    }
}
