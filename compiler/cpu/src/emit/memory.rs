//! Finds where each row of a load, store or atomic points.

use scoria_interface::FIRST_ADDRESS;
use scoria_ir::passes::LARGEST_DISPLACEMENT;
use scoria_ir::{AtomicOp, CastOp, Inst, MemoryAccess, Op, Ordering, Space, Type, Value};

use super::access::{Place, RowAccess};
use super::atomic::RowAtomic;
use super::operand::{Operand, POINTER};
use super::values::{Emitter, Item};
use crate::analysis::Lanes;

/// A pointer taken apart, as far as lowering has prepared it.
struct Address {
    space: Space,
    /// A global pointer that is the same in all lanes of a row.
    root: Option<Value>,
    /// An offset from the root or into the space's memory; else a global pointer.
    index: Value,
    displacement: i64,
}

impl Emitter<'_> {
    pub fn load(&mut self, inst: &Inst, access: MemoryAccess) {
        self.keep_in_place(access);
        let shape = self.plan.shape(inst.results[0]);
        let rows = self.rows(inst.args[0], &inst.results, shape.shared);
        let rows = rows.into_iter().map(|row| RowAccess { invariant: access.invariant, ..row });
        let rows: Vec<_> = rows.map(|row| row.load(&mut self.writer)).collect();
        for (field, &result) in inst.results.iter().enumerate() {
            let width = self.context.tiling.width;
            let part = |fields: &Vec<Operand>| match shape.lanes {
                Lanes::Linear { .. } => fields[field].clone(),
                Lanes::Varying { .. } => self.writer.splat(&fields[field], width),
            };
            let parts = rows.iter().map(part).collect();
            self.define(Item::Value(result), parts);
        }
    }

    pub fn store(&mut self, inst: &Inst, access: MemoryAccess) {
        self.keep_in_place(access);
        let values = &inst.args[1..];
        let is_private = self.function.ty(inst.args[0]) == Type::Ptr(Space::Private);
        let shared = !is_private && inst.args.iter().all(|&arg| self.plan.shape(arg).shared);
        for (row, access) in self.rows(inst.args[0], values, shared).into_iter().enumerate() {
            let operand = |&value: &Value| {
                let stays_scalar =
                    access.place.lanes.is_uniform() && self.plan.shape(value).lanes.is_uniform();
                if stays_scalar { self.part(value, row) } else { self.vector(value, row) }
            };
            let operands: Vec<_> = values.iter().map(operand).collect();
            access.store(&mut self.writer, &operands);
        }
    }

    pub fn atomic(&mut self, inst: &Inst, op: AtomicOp, ordering: Ordering) {
        let is_global = self.function.ty(inst.args[0]) == Type::Ptr(Space::Global);
        let rows = self.rows(inst.args[0], inst.accessed_values(), false).into_iter().enumerate();
        let parts = rows.map(|(row, access)| {
            let operands: Vec<_> =
                inst.args[1..].iter().map(|&arg| self.vector(arg, row)).collect();
            let atomic = RowAtomic { access, op, ordering: is_global.then_some(ordering) };
            let olds = atomic.emit(&mut self.writer, &operands);
            match self.context.tiling.is_scalar() {
                true => self.writer.extract(&olds, &Operand::integer(Type::I32, 0)),
                false => olds,
            }
        });
        let parts = parts.collect();
        if let Some(&result) = inst.results.first() {
            self.define(Item::Value(result), parts);
        }
    }

    /// LLVM has no volatile masked access, but it moves none over a fence.
    fn keep_in_place(&mut self, access: MemoryAccess) {
        if access.volatile {
            self.writer.line("fence syncscope(\"singlethread\") seq_cst");
        }
    }

    fn rows(&mut self, pointer: Value, elements: &[Value], shared: bool) -> Vec<RowAccess> {
        let address = self.take_apart(pointer);
        let masks = self.masks_for(shared);
        // A block runs only if some row has a lane, and that lane vouches for a shared offset.
        let occupied = masks.len() == 1;
        let owns_all =
            address.space == Space::Private && self.plan.shape(address.index).is_scalar();
        let row = |(row, mask)| RowAccess {
            isa: self.context.variant.isa,
            place: self.place(&address, row),
            element: self.function.ty(elements[0]),
            count: elements.len() as u32,
            mask,
            occupied,
            owns_all,
            invariant: false,
        };
        masks.into_iter().enumerate().map(row).collect()
    }

    fn take_apart(&self, pointer: Value) -> Address {
        let space = self.function.ty(pointer).space().expect("an access goes through a pointer");
        let operands = |value: Value, op| {
            self.producers[value].filter(|inst| inst.op == op).map(|inst| &inst.args)
        };
        let displaced = operands(pointer, Op::PtrAdd).and_then(|args| {
            let bytes = self.function.ty(args[1]).sign_extend(self.function.as_constant(args[1])?);
            (-LARGEST_DISPLACEMENT..=LARGEST_DISPLACEMENT)
                .contains(&bytes)
                .then_some((args[0], bytes))
        });
        let (pointer, displacement) = displaced.unwrap_or((pointer, 0));
        let is_root = |value| space == Space::Global && self.plan.shape(value).lanes.is_uniform();
        let Some(args) = operands(pointer, Op::PtrAdd).filter(|args| is_root(args[0])) else {
            return Address { space, root: None, index: pointer, displacement };
        };
        let narrow = operands(args[1], Op::Cast(CastOp::SExt)).map(|args| args[0]);
        let narrow = narrow.filter(|&offset| {
            self.context.variant.small_buffers && self.function.ty(offset) == Type::I32
        });
        Address { space, root: Some(args[0]), index: narrow.unwrap_or(args[1]), displacement }
    }

    fn place(&mut self, address: &Address, row: usize) -> Place {
        let lanes = self.plan.shape(address.index).lanes;
        let index = self.part(address.index, row);
        let displacement = address.displacement - i64::from(FIRST_ADDRESS);
        match address.space {
            Space::Local => {
                Place { base: Some(POINTER.named("%local")), index, displacement, lanes }
            }
            Space::Private => self.private_place(address.index, displacement, row),
            Space::Global | Space::Generic => {
                let root = address.root.map(|root| self.part(root, row));
                let base = root.map(|root| self.writer.cast("inttoptr", &root, POINTER));
                Place { base, index, displacement: address.displacement, lanes }
            }
        }
    }

    /// The copies of a private word lie side by side, so one offset in all lanes is one vector.
    fn private_place(&mut self, offset: Value, displacement: i64, row: usize) -> Place {
        let (scale, width) = (self.context.private_scale(), self.context.tiling.width);
        let lanes = self.plan.shape(offset).lanes;
        let offset =
            if lanes.is_uniform() { self.part(offset, row) } else { self.vector(offset, row) };
        let mut index = self.writer.binary_constant("mul", &offset, scale.into());
        let lanes = if lanes.is_uniform() {
            Lanes::Linear { stride: if width == 1 { 0 } else { 4 }, zeros: 0 }
        } else {
            index =
                self.writer.binary("add", &index, &index.ty.lanes_from(|lane| (4 * lane).into()));
            Lanes::Varying { likely: (lanes.stride() == Some(0)).then_some(4) }
        };
        let displacement = displacement * i64::from(scale) + 4 * i64::from(width) * row as i64;
        Place { base: Some(POINTER.named("%private")), index, displacement, lanes }
    }
}
