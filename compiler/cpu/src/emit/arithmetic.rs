//! The pure operations, on scalars or on vectors.
//!
//! Idle lanes hold anything, so no operation here may trap, and none promises LLVM not to wrap.

use scoria_interface::Isa;
use scoria_ir::{BinaryOp, CastOp, Flags, Op, Predicate, TernaryOp, Type, UnaryOp};

use super::operand::{Element, Operand, Ty};
use super::writer::Writer;

pub struct Arithmetic<'a> {
    pub writer: &'a mut Writer,
    pub isa: Isa,
    pub flags: Flags,
}

impl Arithmetic<'_> {
    /// A division's operands must be safe in every lane.
    pub fn emit(&mut self, op: Op, args: &[Operand], result: Type) -> Operand {
        match (op, args) {
            (Op::Unary(op), [x]) => self.unary(op, x),
            (Op::Binary(op), [x, y]) => self.binary(op, x, y),
            (Op::Ternary(op), [x, y, z]) => self.ternary(op, x, y, z),
            (Op::Compare(predicate), [x, y]) => self.writer.compare(comparison(predicate), x, y),
            (Op::Select, [condition, x, y]) => self.writer.select(condition, x, y),
            (Op::Cast(op), [x]) => self.cast(op, x, x.ty.with(result)),
            (Op::PtrAdd, [x, y]) => self.writer.binary("add", x, y),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    fn unary(&mut self, op: UnaryOp, x: &Operand) -> Operand {
        let zero_is_defined = Operand::integer(Type::Bool, 0);
        let name = match op {
            UnaryOp::LeadingZeros => {
                return self.writer.intrinsic("ctlz", x.ty, &[x, &zero_is_defined]);
            }
            UnaryOp::TrailingZeros => {
                return self.writer.intrinsic("cttz", x.ty, &[x, &zero_is_defined]);
            }
            UnaryOp::FNeg => return self.writer.value(x.ty, format_args!("fneg {x}")),
            UnaryOp::NativeRecip => return self.writer.binary("fdiv", &float(x.ty, 1.0), x),
            UnaryOp::NativeRsqrt => return self.reciprocal_root(x),
            UnaryOp::Popcount => "ctpop",
            UnaryOp::BitReverse => "bitreverse",
            UnaryOp::FAbs => "fabs",
            UnaryOp::Sqrt => "sqrt",
            UnaryOp::Floor => "floor",
            UnaryOp::Ceil => "ceil",
            UnaryOp::Trunc => "trunc",
            UnaryOp::Rint => "roundeven",
            UnaryOp::NativeExp2 | UnaryOp::NativeLog2 | UnaryOp::NativeSin | UnaryOp::NativeCos => {
                unreachable!("the library uses {op:?} on Vulkan only")
            }
        };
        self.writer.intrinsic(name, x.ty, &[x])
    }

    fn reciprocal_root(&mut self, x: &Operand) -> Operand {
        let writer = &mut *self.writer;
        if self.isa != Isa::Avx512 {
            let root = writer.intrinsic("sqrt", x.ty, &[x]);
            return writer.binary("fdiv", &float(x.ty, 1.0), &root);
        }
        // One of Newton's steps takes the 14-bit estimate to about 1 ULP. Scalars take the same
        // way, so that the result does not depend on what is uniform.
        let (lanes, some) = (self.isa.lanes(), writer.splat(x, 1));
        let wide = writer.shuffle(&some, &some, lanes, |lane| lane % x.ty.width());
        let operands = [&wide, &wide.ty.poison(), &Operand::integer(Type::I16, -1)];
        let y = writer.intrinsic("x86.avx512.rsqrt14.ps.512", wide.ty, &operands);
        let root = writer.binary("fmul", &wide, &y);
        let step = writer.binary("fmul", &y, &float(y.ty, -0.5));
        let excess = writer.intrinsic("fma", y.ty, &[&root, &y, &float(y.ty, -1.0)]);
        let better = writer.intrinsic("fma", y.ty, &[&excess, &step, &y]);
        // The estimate is exact for zero and infinity, where the step gives NaN.
        let is_edge = writer.compare("fcmp uno", &excess, &excess);
        let result = writer.select(&is_edge, &y, &better);
        match x.ty.lanes {
            Some(lanes) => writer.shuffle(&result, &result, lanes, |lane| lane),
            None => writer.extract(&result, &Operand::integer(Type::I32, 0)),
        }
    }

    fn binary(&mut self, op: BinaryOp, x: &Operand, y: &Operand) -> Operand {
        use BinaryOp::*;
        let writer = &mut *self.writer;
        match op {
            Add => writer.binary("add", x, y),
            Sub => writer.binary("sub", x, y),
            Mul => writer.binary("mul", x, y),
            And => writer.binary("and", x, y),
            Or => writer.binary("or", x, y),
            Xor => writer.binary("xor", x, y),
            UMin => writer.intrinsic("umin", x.ty, &[x, y]),
            UMax => writer.intrinsic("umax", x.ty, &[x, y]),
            SMin => writer.intrinsic("smin", x.ty, &[x, y]),
            SMax => writer.intrinsic("smax", x.ty, &[x, y]),
            FMin => writer.intrinsic("minnum", x.ty, &[x, y]),
            FMax => writer.intrinsic("maxnum", x.ty, &[x, y]),
            CopySign => writer.intrinsic("copysign", x.ty, &[x, y]),
            UMulHigh => self.multiply_high("zext", x, y),
            SMulHigh => self.multiply_high("sext", x, y),
            UDiv | SDiv | URem | SRem => self.divide(op, x, y),
            Shl => self.shift("shl", x, y),
            LShr => self.shift("lshr", x, y),
            AShr => self.shift("ashr", x, y),
            FAdd => self.float_binary("fadd", x, y),
            FSub => self.float_binary("fsub", x, y),
            FMul => self.float_binary("fmul", x, y),
            FDiv => self.float_binary("fdiv", x, y),
        }
    }

    fn float_binary(&mut self, op: &str, x: &Operand, y: &Operand) -> Operand {
        let flags = match self.flags {
            Flags { relaxed: true, .. } => "contract nsz arcp",
            Flags { contract: true, .. } => "contract",
            _ => "",
        };
        self.writer.binary(format_args!("{op} {flags}"), x, y)
    }

    /// LLVM would make an overlong shift poison, which spreads further than "any value" may.
    fn shift(&mut self, op: &str, x: &Operand, y: &Operand) -> Operand {
        let amount = self.writer.binary_constant("and", y, (x.ty.number().bits() - 1).into());
        self.writer.binary(op, x, &amount)
    }

    fn multiply_high(&mut self, extension: &str, x: &Operand, y: &Operand) -> Operand {
        let bits = x.ty.number().bits();
        let wide = Ty { element: Element::Integer(2 * bits), ..x.ty };
        let [wide_x, wide_y] = [x, y].map(|factor| self.writer.cast(extension, factor, wide));
        let product = self.writer.binary("mul", &wide_x, &wide_y);
        let high = self.writer.binary_constant("lshr", &product, bits.into());
        self.writer.cast("trunc", &high, x.ty)
    }

    /// Vector units divide floats but not integers. With twice the bits, the truncated float
    /// quotient is the exact one. LLVM turns a constant divisor into a multiplication by itself.
    fn divide(&mut self, op: BinaryOp, x: &Operand, y: &Operand) -> Operand {
        let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        let (to_float, to_integer, division) =
            if signed { ("sitofp", "fptosi", "sdiv") } else { ("uitofp", "fptoui", "udiv") };
        let bits = x.ty.number().bits();
        let quotient = if x.ty.lanes.is_none() || bits == 64 || y.is_constant() {
            self.writer.binary(division, x, y)
        } else {
            let real = x.ty.with(if bits == 32 { Type::F64 } else { Type::F32 });
            let [real_x, real_y] = [x, y].map(|term| self.writer.cast(to_float, term, real));
            let quotient = self.writer.binary("fdiv", &real_x, &real_y);
            self.writer.cast(to_integer, &quotient, x.ty)
        };
        if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) {
            return quotient;
        }
        let whole = self.writer.binary("mul", &quotient, y);
        self.writer.binary("sub", x, &whole)
    }

    fn ternary(&mut self, op: TernaryOp, x: &Operand, y: &Operand, z: &Operand) -> Operand {
        let name = match op {
            TernaryOp::MulAdd if !self.isa.arithmetic().fused_fma || x.ty.number() == Type::F16 => {
                let product = self.writer.binary("fmul", x, y);
                return self.writer.binary("fadd", &product, z);
            }
            TernaryOp::Fma | TernaryOp::MulAdd => "fma",
            TernaryOp::FunnelShl => "fshl",
            TernaryOp::FunnelShr => "fshr",
        };
        self.writer.intrinsic(name, x.ty, &[x, y, z])
    }

    fn cast(&mut self, op: CastOp, x: &Operand, ty: Ty) -> Operand {
        let name = match op {
            CastOp::PtrToInt | CastOp::IntToPtr => return x.clone(),
            CastOp::Trunc => "trunc",
            CastOp::ZExt => "zext",
            CastOp::SExt => "sext",
            CastOp::FloatResize if ty.bytes() < x.ty.bytes() => "fptrunc",
            CastOp::FloatResize => "fpext",
            CastOp::FloatToSigned => "fptosi",
            CastOp::FloatToUnsigned => "fptoui",
            CastOp::SignedToFloat => "sitofp",
            CastOp::UnsignedToFloat => "uitofp",
            CastOp::Bitcast => "bitcast",
            CastOp::ChangeSpace => unreachable!("generic pointers are lowered before a back end"),
        };
        let result = self.writer.cast(name, x, ty);
        if name.starts_with("fpto") { self.writer.freeze(&result) } else { result }
    }
}

fn float(ty: Ty, value: f32) -> Operand {
    ty.constant(value.to_bits().into())
}

fn comparison(predicate: Predicate) -> &'static str {
    match predicate {
        Predicate::Eq => "icmp eq",
        Predicate::Ne => "icmp ne",
        Predicate::ULt => "icmp ult",
        Predicate::ULe => "icmp ule",
        Predicate::SLt => "icmp slt",
        Predicate::SLe => "icmp sle",
        Predicate::FEq => "fcmp oeq",
        Predicate::FNe => "fcmp one",
        Predicate::FLt => "fcmp olt",
        Predicate::FLe => "fcmp ole",
        Predicate::FOrdered => "fcmp ord",
        Predicate::FUnorderedEq => "fcmp ueq",
        Predicate::FUnorderedNe => "fcmp une",
        Predicate::FUnorderedLt => "fcmp ult",
        Predicate::FUnorderedLe => "fcmp ule",
        Predicate::FUnordered => "fcmp uno",
    }
}
