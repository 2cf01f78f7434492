//! Computes the work-item functions from the tiling, and keeps lanes outside the range idle.
//!
//! Two queries remain afterwards, with new meanings: `GroupId` is the index of the unit, and
//! `LocalId` the place in its [span](Tiling::span). The launch's [`Grid`] is read as arguments
//! from [`grid_offset`] on.

use std::mem::offset_of;

use scoria_interface::{CpuVariant, Grid, Layout};
use scoria_ir::{
    BinaryOp, Builder, CastOp, Edge, Function, Module, Op, Predicate, Query, Terminator, Type,
    Value, Values,
};

use crate::tiling::{Tiling, Unit};

/// Where the grid starts, in a lowered module's arguments.
pub fn grid_offset(module: &Module) -> u32 {
    module.block_bytes - size_of::<Grid>() as u32
}

pub fn lower(module: &mut Module, variant: &CpuVariant, tiling: &Tiling) {
    module.block_bytes = module.block_bytes.next_multiple_of(8) + size_of::<Grid>() as u32;
    let geometry = Geometry { variant, tiling, grid: grid_offset(module) };
    let objects = &module.objects;
    for function in module.functions.values_mut() {
        function.rewrite(|builder, inst| {
            let value = match inst.op {
                Op::Query(query) => geometry.query(builder, query),
                Op::ObjectAddress(id) => {
                    builder.constant(Type::Ptr(objects[id].space), objects[id].address.into())
                }
                _ => return None,
            };
            Some(Values::from([value]))
        });
    }
    let kernel = module.kernel();
    geometry.skip_overhang(&mut module.functions[kernel]);
}

struct Geometry<'a> {
    variant: &'a CpuVariant,
    tiling: &'a Tiling,
    grid: u32,
}

impl Geometry<'_> {
    fn query(&self, builder: &mut Builder, query: Query) -> Value {
        let mut field = |offset, d| self.field(builder, offset, d, query.ty());
        match query {
            Query::GlobalOffset(d) => field(offset_of!(Grid, global_offset), d),
            Query::GlobalSize(d) => field(offset_of!(Grid, global_size), d),
            Query::GroupCount(d) => field(offset_of!(Grid, group_count), d),
            Query::EnqueuedLocalSize(d) => field(offset_of!(Grid, enqueued_group_size), d),
            Query::WorkDimensions => field(offset_of!(Grid, work_dimensions), 0),
            Query::LocalSize(d) => builder.constant(Type::I32, self.group_size(d)),
            Query::LocalId(d) => self.group_and_local_id(builder, d).1,
            Query::GroupId(d) => {
                let first = field(offset_of!(Grid, first_group_id), d);
                let group = self.group_and_local_id(builder, d).0;
                builder.binary(BinaryOp::Add, first, group)
            }
            Query::GlobalId(d) => {
                let mut first = field(offset_of!(Grid, first_global_id), d);
                if d == 0 && self.variant.aligned {
                    // Changes nothing, but shows that no row straddles a multiple of its width.
                    let low_bits = u64::from(self.tiling.width) - 1;
                    first = builder.binary_constant(BinaryOp::And, first, !low_bits);
                }
                let origin = self.unit_origin(builder, d);
                let start = builder.binary(BinaryOp::Add, first, origin);
                let place = self.place_in_unit(builder, d);
                add_widened(builder, start, place)
            }
        }
    }

    fn field(&self, builder: &mut Builder, offset: usize, d: u8, ty: Type) -> Value {
        builder.op(Op::Argument { offset: self.grid + offset as u32 + 8 * u32::from(d) }, &[], ty)
    }

    fn group_size(&self, d: u8) -> u64 {
        match self.variant.layout {
            Layout::Groups(size) => size[usize::from(d)].into(),
            Layout::Flat { .. } => unreachable!("a kernel that asks about groups observes them"),
        }
    }

    /// The unit's first work-item, counted from the start of the part.
    fn unit_origin(&self, builder: &mut Builder, d: u8) -> Value {
        let index = primitive(builder, Query::GroupId(d));
        builder.binary_constant(
            BinaryOp::Mul,
            index,
            self.tiling.unit_size()[usize::from(d)].into(),
        )
    }

    fn place_in_unit(&self, builder: &mut Builder, d: u8) -> Value {
        let size = self.tiling.unit_size().map(u64::from);
        match self.tiling.unit {
            _ if size[usize::from(d)] == 1 => builder.constant(Type::I32, 0),
            Unit::LinearGroup(_) => {
                let index = primitive(builder, Query::LocalId(0));
                let line = divide(builder, index, size[..usize::from(d)].iter().product()).0;
                divide(builder, line, size[usize::from(d)]).1
            }
            _ => primitive(builder, Query::LocalId(d)),
        }
    }

    /// The group, counted from the start of the part, and the place in it.
    fn group_and_local_id(&self, builder: &mut Builder, d: u8) -> (Value, Value) {
        let place = self.place_in_unit(builder, d);
        let Unit::Tile { .. } = self.tiling.unit else {
            return (primitive(builder, Query::GroupId(d)), place);
        };
        // The wide division is of the unit's origin, so that it stays scalar.
        let origin = self.unit_origin(builder, d);
        let (first_group, first_id) = divide(builder, origin, self.group_size(d));
        let first_id = builder.cast(CastOp::Trunc, first_id, Type::I32);
        let from_first_group = builder.binary(BinaryOp::Add, first_id, place);
        let (groups, id) = divide(builder, from_first_group, self.group_size(d));
        (add_widened(builder, first_group, groups), id)
    }

    /// Where tiles can overhang their group or the range, wraps the kernel in a test.
    fn skip_overhang(&self, kernel: &mut Function) {
        let (entry, body, end) = (kernel.entry(), kernel.new_block(), kernel.new_block());
        kernel.blocks[body] = std::mem::take(&mut kernel.blocks[entry]);
        let mut builder = Builder { function: kernel, block: entry };
        let mut inside = builder.constant(Type::Bool, 1);
        for d in 0..3 {
            if let Some(limit) = self.limit(&mut builder, d) {
                let place = primitive(&mut builder, Query::LocalId(d));
                let below = builder.compare(Predicate::ULt, place, limit);
                inside = builder.binary(BinaryOp::And, inside, below);
            }
        }
        builder.terminate(Terminator::Branch(inside, [body, end].map(Edge::to)));
    }

    /// How far into the unit's span there are work-items, if that can be less than its tiles cover.
    fn limit(&self, builder: &mut Builder, d: u8) -> Option<Value> {
        let (tile, span) = (self.tiling.tile()[usize::from(d)], self.tiling.span()[usize::from(d)]);
        if self.tiling.unit == (Unit::Tile { whole: false }) && tile > 1 {
            let extent = self.field(builder, offset_of!(Grid, extent), d, Type::I64);
            let origin = self.unit_origin(builder, d);
            let left = builder.binary(BinaryOp::Sub, extent, origin);
            let left = builder.binary_constant(BinaryOp::UMin, left, tile.into());
            return Some(builder.cast(CastOp::Trunc, left, Type::I32));
        }
        (span % tile != 0).then(|| builder.constant(Type::I32, span.into()))
    }
}

fn primitive(builder: &mut Builder, query: Query) -> Value {
    builder.op(Op::Query(query), &[], query.ty())
}

fn add_widened(builder: &mut Builder, wide: Value, narrow: Value) -> Value {
    let widened = builder.cast(CastOp::ZExt, narrow, Type::I64);
    builder.binary(BinaryOp::Add, wide, widened)
}

/// The quotient and the remainder.
fn divide(builder: &mut Builder, value: Value, divisor: u64) -> (Value, Value) {
    let [quotient, remainder] = if divisor.is_power_of_two() {
        [(BinaryOp::LShr, divisor.ilog2().into()), (BinaryOp::And, divisor - 1)]
    } else {
        [(BinaryOp::UDiv, divisor), (BinaryOp::URem, divisor)]
    }
    .map(|(op, operand)| builder.binary_constant(op, value, operand));
    (quotient, remainder)
}
