//! How a value differs between the work-items of a tile.

use scoria_ir::{BinaryOp, CastOp, Function, Inst, Op, Query, Space, SubGroupOp, Type, Value};

use crate::tiling::Tiling;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub lanes: Lanes,
    /// All rows hold the same, so it is computed once.
    pub shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Lane `i` holds the first lane's value plus `i * stride`, wrapping. Only the first is
    /// computed; it ends in at least `zeros` zero bits.
    Linear { stride: i64, zeros: u32 },
    /// Anything. A `likely` stride, as of a clamped index, is worth a test before a gather.
    Varying { likely: Option<i64> },
}

use Lanes::{Linear, Varying};

const UNKNOWN: Lanes = Varying { likely: None };

impl Lanes {
    /// The sure or likely stride.
    pub fn stride(self) -> Option<i64> {
        match self {
            Linear { stride, .. } => Some(stride),
            Varying { likely } => likely,
        }
    }

    pub fn is_linear(self) -> bool {
        matches!(self, Linear { .. })
    }

    pub fn is_uniform(self) -> bool {
        matches!(self, Linear { stride: 0, .. })
    }

    fn zeros(self) -> u32 {
        match self {
            Linear { zeros, .. } => zeros,
            Varying { .. } => 0,
        }
    }

    /// One of two values, lane by lane. A uniform one is taken for the rare case, such as a bound.
    fn mixed(self, other: Self) -> Self {
        let likely = match self.stride().zip(other.stride()) {
            Some((0, stride) | (stride, 0)) => Some(stride),
            Some((one, another)) if one == another => Some(one),
            _ => None,
        };
        Varying { likely }
    }

    /// One of two values, the same one in all lanes.
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Linear { stride, zeros }, Linear { .. }) if other.stride() == Some(stride) => {
                Linear { stride, zeros: zeros.min(other.zeros()) }
            }
            _ => self.mixed(other),
        }
    }
}

impl Shape {
    pub fn constant(bits: u64) -> Self {
        Self { lanes: Linear { stride: 0, zeros: bits.trailing_zeros() }, shared: true }
    }

    /// One value for the whole tile.
    pub fn is_scalar(self) -> bool {
        self.shared && self.lanes.is_uniform()
    }

    pub fn join(self, other: Self) -> Self {
        Self { lanes: self.lanes.join(other.lanes), shared: self.shared && other.shared }
    }

    /// The shape of a parameter that gets this value in only some lanes.
    pub fn merged(self, tiling: &Tiling) -> Self {
        Self { lanes: Varying { likely: self.lanes.stride() }, shared: tiling.rows == 1 }
    }

    /// The shape of the results of `inst`, which is not a call.
    pub fn of(
        function: &Function,
        inst: &Inst,
        tiling: &Tiling,
        shape: impl Fn(Value) -> Self,
    ) -> Self {
        let Some(&result) = inst.results.first() else { return Self::constant(0) };
        let one_row = tiling.rows == 1;
        let shared = inst.args.iter().all(|&arg| shape(arg).shared);
        let lanes = |index: usize| shape(inst.args[index]).lanes;
        let rules = Rules { ty: function.ty(result), width: tiling.width };
        let found = match inst.op {
            Op::Query(Query::LocalId(0)) => {
                let lanes = rules.sure((!tiling.is_scalar()).into(), tiling.width.ilog2());
                return Self { lanes, shared: one_row || tiling.stacked };
            }
            Op::Query(Query::LocalId(1)) => {
                return Self { lanes: rules.sure(0, 0), shared: one_row || !tiling.stacked };
            }
            Op::SubGroup(op) => {
                let is_uniform = op == SubGroupOp::Ballot || lanes(1).is_uniform();
                return Self {
                    lanes: if is_uniform { rules.sure(0, 0) } else { UNKNOWN },
                    shared: one_row,
                };
            }
            Op::Atomic(..) | Op::Load(_) if tiling.is_scalar() => None,
            Op::Atomic(..) => return Self { lanes: UNKNOWN, shared: one_row },
            Op::Load(_) if function.ty(inst.args[0]) == Type::Ptr(Space::Private) => {
                return Self { lanes: UNKNOWN, shared: one_row };
            }
            Op::PtrAdd => rules.binary(BinaryOp::Add, lanes(0), lanes(1), None),
            Op::Binary(op) if rules.ty.is_integer() => {
                let constant = |index: usize| function.as_constant(inst.args[index]);
                if op == BinaryOp::Mul && constant(0).is_some() {
                    rules.binary(op, lanes(1), lanes(0), constant(0))
                } else {
                    rules.binary(op, lanes(0), lanes(1), constant(1))
                }
            }
            Op::Select if lanes(0).is_uniform() => Some(lanes(1).join(lanes(2))),
            Op::Select => Some(lanes(1).mixed(lanes(2))).filter(|mixed| mixed.stride() != Some(0)),
            Op::Cast(op) => rules.cast(op, lanes(0), function.ty(inst.args[0])),
            _ => None,
        };
        let operands = || (0..inst.args.len()).map(lanes);
        let lanes = found.unwrap_or_else(|| {
            if operands().all(Lanes::is_uniform) {
                rules.sure(0, 0)
            } else {
                Varying { likely: operands().all(|lanes| lanes.stride() == Some(0)).then_some(0) }
            }
        });
        Self { lanes, shared }
    }
}

/// What integer operations do to evenly spaced lanes. Each gives `None` where it knows no more
/// than that equal operands give equal results.
struct Rules {
    ty: Type,
    width: u32,
}

impl Rules {
    fn sure(&self, stride: i64, zeros: u32) -> Lanes {
        self.spaced(true, stride, zeros)
    }

    fn spaced(&self, sure: bool, stride: i64, zeros: u32) -> Lanes {
        let stride = self.ty.sign_extend(stride as u64);
        if sure {
            Linear { stride, zeros: zeros.min(64) }
        } else {
            Varying { likely: Some(stride) }
        }
    }

    /// How many low bits it takes to hold the distance from the first lane to the last.
    fn span_bits(&self, lanes: Lanes) -> Option<u32> {
        let span = u64::try_from(lanes.stride()?).ok()?.checked_mul((self.width - 1).into())?;
        Some(span.bit_width())
    }

    /// The lanes differ only in bits that are zero in the first, and that are below the sign bit of
    /// `ty`. Adding the distance then carries nothing, and so never wraps.
    fn is_carry_free(&self, lanes: Lanes, ty: Type) -> bool {
        let room = lanes.zeros().min(ty.bits() - 1);
        lanes.is_linear() && self.span_bits(lanes).is_some_and(|bits| bits <= room)
    }

    fn cast(&self, op: CastOp, x: Lanes, from: Type) -> Option<Lanes> {
        let sure = match op {
            CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr => x.is_linear(),
            CastOp::ZExt | CastOp::SExt => self.is_carry_free(x, from),
            _ => return None,
        };
        Some(self.spaced(sure, x.stride()?, x.zeros()))
    }

    /// `constant` is the value of `y`, if known.
    fn binary(&self, op: BinaryOp, x: Lanes, y: Lanes, constant: Option<u64>) -> Option<Lanes> {
        use BinaryOp::*;
        let (x_stride, y_stride) = (x.stride()?, y.stride()?);
        let both_linear = x.is_linear() && y.is_linear();
        let fewer_zeros = x.zeros().min(y.zeros());
        let shift = constant.filter(|&bits| bits < self.ty.bits().into()).map(|bits| bits as u32);
        Some(match op {
            Add => self.spaced(both_linear, x_stride.wrapping_add(y_stride), fewer_zeros),
            Sub => self.spaced(both_linear, x_stride.wrapping_sub(y_stride), fewer_zeros),
            Mul if constant.is_some() || (x_stride, y_stride) == (0, 0) => {
                let stride = x_stride.wrapping_mul(constant.unwrap_or(0) as i64);
                self.spaced(both_linear, stride, x.zeros() + y.zeros())
            }
            Shl => self.spaced(x.is_linear(), x_stride << shift?, x.zeros() + shift?),
            LShr | AShr if shift.is_some() => self.shift_down(x, shift?)?,
            And if constant.is_some() => self.mask(x, constant?)?,
            And | Or | Xor if (x_stride, y_stride) == (0, 0) => {
                self.spaced(both_linear, 0, fewer_zeros)
            }
            And | Or | Xor if x_stride == 0 => self.binary(op, y, x, None)?,
            Or | Xor if y_stride == 0 => {
                let untouched = y.is_linear() && self.span_bits(x)? <= y.zeros();
                self.spaced(untouched && self.is_carry_free(x, self.ty), x_stride, fewer_zeros)
            }
            _ if (x_stride, y_stride) == (0, 0) => return None,
            UMin | UMax | SMin | SMax => x.mixed(y),
            // An index cut into a row and a column, where a row is mostly longer than a vector.
            _ if y_stride != 0 || constant.is_some_and(|row| row < self.width.into()) => {
                return None;
            }
            LShr | AShr | UDiv | SDiv => Varying { likely: Some(0) },
            And | URem | SRem => Varying { likely: Some(x_stride) },
            _ => return None,
        })
    }

    fn shift_down(&self, x: Lanes, bits: u32) -> Option<Lanes> {
        let (sure, zeros) = (self.is_carry_free(x, self.ty), x.zeros().saturating_sub(bits));
        let stride = x.stride()?;
        if stride.trailing_zeros() >= bits {
            Some(self.spaced(sure, stride >> bits, zeros))
        } else {
            (self.span_bits(x)? <= bits).then(|| self.spaced(sure, 0, zeros))
        }
    }

    fn mask(&self, x: Lanes, mask: u64) -> Option<Lanes> {
        let below = |bits: u32| u64::MAX.checked_shl(bits).map_or(u64::MAX, |above| !above);
        let stride = x.stride()?;
        let always_zero = below(x.zeros().min(stride.trailing_zeros()));
        if x.is_linear() && (mask | always_zero) & self.ty.all_ones() == self.ty.all_ones() {
            return Some(x);
        }
        let differing = below(self.span_bits(x)?) & !below(stride.trailing_zeros());
        let stride = match mask & differing {
            0 => 0,
            kept if kept == differing => stride,
            _ => return None,
        };
        let zeros = x.zeros().max(mask.trailing_zeros());
        Some(self.spaced(self.is_carry_free(x, self.ty), stride, zeros))
    }
}
