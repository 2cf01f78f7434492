//! Atomic operations of one row.

use scoria_ir::{AtomicOp, Ordering, Type};

use super::access::RowAccess;
use super::operand::{Element, Operand, POINTER, Ty};
use super::writer::Writer;

pub struct RowAtomic {
    pub access: RowAccess,
    pub op: AtomicOp,
    /// `None` for local memory, which only this thread can reach.
    pub ordering: Option<Ordering>,
}

impl RowAtomic {
    /// The operands are vectors, as is the result.
    pub fn emit(&self, writer: &mut Writer, operands: &[Operand]) -> Operand {
        match self.combination() {
            Some((op, identity)) if self.access.place.lanes.is_uniform() => {
                self.all_at_once(writer, op, identity, &operands[0])
            }
            _ => self.lane_by_lane(writer, operands),
        }
    }

    /// The operation that folds several lanes' operands into one, and its identity.
    fn combination(&self) -> Option<(AtomicOp, u64)> {
        let ones = self.access.element.all_ones();
        Some(match self.op {
            AtomicOp::Add | AtomicOp::Sub => (AtomicOp::Add, 0),
            AtomicOp::Or | AtomicOp::Xor | AtomicOp::UMax => (self.op, 0),
            AtomicOp::And | AtomicOp::UMin => (self.op, ones),
            AtomicOp::SMin => (self.op, ones >> 1),
            AtomicOp::SMax => (self.op, !(ones >> 1)),
            _ => return None,
        })
    }

    /// One operation for the row. A prefix scan tells each lane what it would have seen.
    fn all_at_once(
        &self,
        writer: &mut Writer,
        op: AtomicOp,
        identity: u64,
        operand: &Operand,
    ) -> Operand {
        let (identity, width) = (operand.ty.constant(identity), operand.ty.width());
        let operand = writer.select(&self.access.mask, operand, &identity);
        let reduction = format!("vector.reduce.{}", name(op));
        let total = writer.intrinsic(&reduction, operand.ty.scalar(), &[&operand]);
        let pointer = self.access.uniform_pointer(writer);
        let old = self.one(writer, &pointer, &[total]);

        let shifted = |writer: &mut Writer, vector: &Operand, by: u32| {
            writer.shuffle(&identity, vector, width, |lane| width + lane - by)
        };
        let mut before = shifted(writer, &operand, 1);
        for step in 0..width.ilog2() {
            let earlier = shifted(writer, &before, 1 << step);
            before = apply(writer, op, &before, &earlier);
        }
        let old = writer.splat(&old, width);
        apply(writer, self.op, &old, &before)
    }

    fn lane_by_lane(&self, writer: &mut Writer, operands: &[Operand]) -> Operand {
        let (mask, width) = (&self.access.mask, self.access.mask.ty.width());
        let ty = Ty::of(self.access.element).vector(width);
        let pointers = self.access.place.pointers(writer, width);
        let arrays: Vec<_> = [&pointers]
            .into_iter()
            .chain(operands)
            .map(|vector| {
                let array = writer.alloca(vector.ty);
                writer.store(vector, &array);
                (array, vector.ty.scalar())
            })
            .collect();
        let results = writer.alloca(ty);

        let bits = writer.mask_bits(mask);
        let bits = writer.cast("zext", &bits, Ty { element: Element::Integer(64), lanes: None });
        writer.repeat(&bits, &bits.ty.constant(0), |writer, bits| {
            let lane = writer.intrinsic("cttz", bits.ty, &[bits, &Operand::integer(Type::Bool, 1)]);
            let slot = |writer: &mut Writer, array: &Operand, ty: Ty| {
                writer.value(POINTER, format_args!("getelementptr {ty}, {array}, {lane}"))
            };
            let own: Vec<_> = arrays
                .iter()
                .map(|(array, ty)| {
                    let slot = slot(writer, array, *ty);
                    writer.load(*ty, &slot)
                })
                .collect();
            let old = self.one(writer, &own[0], &own[1..]);
            let slot = slot(writer, &results, old.ty);
            writer.store(&old, &slot);
            let below = writer.binary_constant("sub", bits, 1);
            writer.binary("and", bits, &below)
        });
        writer.load(ty, &results)
    }

    /// The operation on scalars.
    fn one(&self, writer: &mut Writer, pointer: &Operand, operands: &[Operand]) -> Operand {
        let ty = Ty::of(self.access.element);
        let Some(ordering) = self.ordering else {
            let old = writer.load(ty, pointer);
            let new = match (self.op, operands) {
                (AtomicOp::Load, _) => return old,
                (AtomicOp::Store | AtomicOp::Exchange, _) => operands[0].clone(),
                (AtomicOp::CompareExchange, [expected, new]) => {
                    let matches = writer.compare("icmp eq", &old, expected);
                    writer.select(&matches, new, &old)
                }
                _ => apply(writer, self.op, &old, &operands[0]),
            };
            writer.store(&new, pointer);
            return old;
        };
        // The strongest ordering is valid for every operation, and mostly free.
        let order = if ordering == Ordering::Relaxed { "monotonic" } else { "seq_cst" };
        let align = ty.bytes();
        match (self.op, operands) {
            (AtomicOp::Load, _) => {
                writer.value(ty, format_args!("load atomic {ty}, {pointer} {order}, align {align}"))
            }
            (AtomicOp::Store, _) => {
                writer.line(format_args!(
                    "store atomic {}, {pointer} {order}, align {align}",
                    operands[0]
                ));
                ty.constant(0)
            }
            (AtomicOp::CompareExchange, [expected, new]) => {
                let pair = writer.value(
                    ty,
                    format_args!("cmpxchg {pointer}, {expected}, {new} {order} {order}"),
                );
                writer.value(ty, format_args!("extractvalue {{{ty}, i1}} {}, 0", pair.name))
            }
            _ => {
                let op = match self.op {
                    AtomicOp::SMin => "min",
                    AtomicOp::SMax => "max",
                    op => name(op),
                };
                writer.value(ty, format_args!("atomicrmw {op} {pointer}, {} {order}", operands[0]))
            }
        }
    }
}

/// LLVM's name for an operation that combines two values.
fn name(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::Exchange => "xchg",
        AtomicOp::Add => "add",
        AtomicOp::Sub => "sub",
        AtomicOp::And => "and",
        AtomicOp::Or => "or",
        AtomicOp::Xor => "xor",
        AtomicOp::UMin => "umin",
        AtomicOp::UMax => "umax",
        AtomicOp::SMin => "smin",
        AtomicOp::SMax => "smax",
        AtomicOp::FAdd => "fadd",
        AtomicOp::Load | AtomicOp::Store | AtomicOp::CompareExchange => {
            unreachable!("{op:?} combines nothing")
        }
    }
}

fn apply(writer: &mut Writer, op: AtomicOp, x: &Operand, y: &Operand) -> Operand {
    match op {
        AtomicOp::UMin | AtomicOp::UMax | AtomicOp::SMin | AtomicOp::SMax => {
            writer.intrinsic(name(op), x.ty, &[x, y])
        }
        _ => writer.binary(name(op), x, y),
    }
}
