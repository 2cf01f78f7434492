//! The registers that hold each value and mask, and the memory that carries them over barriers.
//!
//! A tile leaves the kernel at a barrier, so what it needs afterwards lives in its *frame*. The first
//! use that may follow a barrier adds a store to the defining block, and every such use loads.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;
use scoria_ir::{Function, FunctionId, Inst, Op, Query, Type, Value};

use super::Context;
use super::operand::{Operand, POINTER, Ty};
use super::writer::{INVARIANT, Writer};
use crate::analysis::{FunctionPlan, Lanes, Mask, Position, Shape};
use crate::lower::grid_offset;

/// The frame opens with the number of the barrier at which the tile waits.
const FRAME_HEADER_BYTES: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Value(Value),
    /// The lanes of the block at this position.
    Mask(Position),
}

/// Memory for one part of an item.
#[derive(Clone)]
pub struct Slot {
    pub pointer: Operand,
    pub ty: Ty,
}

struct Definition {
    position: Position,
    parts: Vec<Operand>,
    saved: Option<Vec<Slot>>,
}

/// The state of writing one function.
pub struct Emitter<'a> {
    pub context: Context<'a>,
    pub function: &'a Function,
    pub plan: &'a FunctionPlan,
    pub writer: Writer,
    pub position: Position,
    pub entry_mask: Vec<Operand>,
    pub producers: SecondaryMap<Value, Option<&'a Inst>>,
    /// By position: stores to the frame, to follow the block's instructions.
    pub saves: Vec<String>,
    pub frame_bytes: u32,
    /// By position: how many blocks up to and including it open with a barrier.
    barriers: Vec<u32>,
    definitions: HashMap<Item, Definition>,
    /// What the current block has already fetched.
    fetched: HashMap<Item, Vec<Operand>>,
    vectors: HashMap<(Value, usize), Operand>,
}

pub fn frame() -> Operand {
    POINTER.named("%frame")
}

impl<'a> Emitter<'a> {
    pub fn new(context: Context<'a>, id: FunctionId) -> Self {
        let (function, plan) = (&context.module.functions[id], &context.plan.functions[id]);
        let mut producers = SecondaryMap::new();
        for inst in function.insts() {
            inst.results.iter().for_each(|&result| producers[result] = Some(inst));
        }
        let barriers = plan.order.blocks.iter().scan(0, |count, &block| {
            let first = function.blocks[block].insts.first();
            *count += u32::from(first.is_some_and(|inst| matches!(inst.op, Op::Barrier(_))));
            Some(*count)
        });
        Self {
            context,
            function,
            plan,
            writer: Writer::default(),
            position: 0,
            entry_mask: vec![context.mask_ty().constant(1); context.tiling.rows as usize],
            producers,
            saves: vec![String::new(); plan.order.blocks.len()],
            frame_bytes: FRAME_HEADER_BYTES,
            barriers: barriers.collect(),
            definitions: HashMap::new(),
            fetched: HashMap::new(),
            vectors: HashMap::new(),
        }
    }

    pub fn enter(&mut self, position: Position) {
        self.position = position;
        self.forget();
    }

    /// To be called when what was just written does not dominate what comes next.
    pub fn forget(&mut self) {
        self.fetched = HashMap::new();
        self.vectors = HashMap::new();
    }

    /// The number of the barrier that opens the block at `position`, from 1.
    pub fn barrier_at(&self, position: Position) -> Option<u32> {
        let number = self.barriers[position];
        (position > 0 && number != self.barriers[position - 1]).then_some(number)
    }

    pub fn define(&mut self, item: Item, parts: Vec<Operand>) {
        self.definitions.insert(item, Definition { position: self.position, parts, saved: None });
    }

    pub fn frame_slot(&mut self, ty: Ty) -> Slot {
        let offset = self.frame_bytes.next_multiple_of(ty.bytes().min(64));
        self.frame_bytes = offset + ty.bytes();
        Slot {
            pointer: self.writer.in_prologue(|writer| writer.offset_constant(&frame(), offset)),
            ty,
        }
    }

    pub fn load_slots(&mut self, slots: &[Slot]) -> Vec<Operand> {
        slots.iter().map(|slot| self.writer.load(slot.ty, &slot.pointer)).collect()
    }

    fn fetch(&mut self, item: Item) -> Vec<Operand> {
        if let Some(parts) = self.fetched.get(&item) {
            return parts.clone();
        }
        let parts = match item {
            Item::Value(value) => self.recompute(value),
            Item::Mask(_) => None,
        };
        let parts = parts.unwrap_or_else(|| {
            let Definition { position, parts, .. } = &self.definitions[&item];
            let last = self.plan.order.reach(*position, self.position);
            if self.barriers[last] == self.barriers[*position] {
                return parts.clone();
            }
            let slots = self.save(item);
            self.load_slots(&slots)
        });
        self.fetched.insert(item, parts.clone());
        parts
    }

    fn save(&mut self, item: Item) -> Vec<Slot> {
        let mut definition = self.definitions.remove(&item).expect("only defined items are used");
        let slots = definition.saved.take().unwrap_or_else(|| {
            let slots: Vec<_> =
                definition.parts.iter().map(|part| self.frame_slot(part.ty)).collect();
            let mut stores = Writer::default();
            definition
                .parts
                .iter()
                .zip(&slots)
                .for_each(|(part, slot)| stores.store(part, &slot.pointer));
            self.saves[definition.position] += &stores.text;
            slots
        });
        self.definitions.insert(item, Definition { saved: Some(slots.clone()), ..definition });
        slots
    }

    /// The values that come from the function's parameters are made where they are used.
    fn recompute(&mut self, value: Value) -> Option<Vec<Operand>> {
        let ty = Ty::of(self.function.ty(value));
        if let Some(bits) = self.function.as_constant(value) {
            return Some(vec![ty.constant(bits)]);
        }
        Some(match self.producers[value]?.op {
            Op::Argument { offset } => {
                let (memory, offset) = match offset.checked_sub(grid_offset(self.context.module)) {
                    Some(in_grid) => ("%grid", in_grid),
                    None => ("%block", offset),
                };
                let pointer = self.writer.offset_constant(&POINTER.named(memory), offset);
                vec![self.writer.load_noted(ty, &pointer, INVARIANT)]
            }
            Op::Query(Query::GroupId(d)) => vec![Context::unit_index(d)],
            Op::Query(Query::LocalId(d)) => {
                let step = if d == 0 { self.context.tiling.width } else { 1 };
                let row = |row: u32| {
                    self.writer.binary_constant(
                        "add",
                        &Context::tile_origin(d),
                        (row * step).into(),
                    )
                };
                let rows = if self.plan.shape(value).shared { 1 } else { self.context.tiling.rows };
                (0..rows).map(row).collect()
            }
            _ => return None,
        })
    }

    /// One row of a value as it is held: the first lane if it is linear, else a vector.
    pub fn part(&mut self, value: Value, row: usize) -> Operand {
        let mut parts = self.fetch(Item::Value(value));
        parts.swap_remove(row.min(parts.len() - 1))
    }

    pub fn vector(&mut self, value: Value, row: usize) -> Operand {
        let (shape, width) = (self.plan.shape(value), self.context.tiling.width);
        if let Some(bits) = self.function.as_constant(value) {
            return Ty::of(self.function.ty(value)).vector(width).constant(bits);
        }
        let row = if shape.shared { 0 } else { row };
        let part = self.part(value, row);
        let Lanes::Linear { stride, .. } = shape.lanes else { return part };
        self.vectors
            .entry((value, row))
            .or_insert_with(|| self.writer.spread(&part, stride, width))
            .clone()
    }

    /// A value in the registers that `shape`, which covers its own, calls for.
    pub fn convert(&mut self, value: Value, shape: Shape) -> Vec<Operand> {
        let rows = self.context.parts(Type::Bool, shape).len();
        let row = |row| {
            if shape.lanes.is_linear() { self.part(value, row) } else { self.vector(value, row) }
        };
        (0..rows).map(row).collect()
    }

    /// The lanes that run the current block, by row.
    pub fn mask(&mut self) -> Vec<Operand> {
        match self.plan.masks[self.position] {
            Mask::Entry => self.entry_mask.clone(),
            Mask::Of(position) => self.fetch(Item::Mask(position)),
        }
    }

    /// The lanes that are active in any row.
    pub fn union(&mut self, mask: Vec<Operand>) -> Operand {
        let either = |x: Operand, y| if x.is_full() { x } else { self.writer.binary("or", &x, &y) };
        mask.into_iter().reduce(either).expect("a tile has a row")
    }

    /// For an operation done once for all rows, their union; else each row's mask.
    pub fn masks_for(&mut self, shared: bool) -> Vec<Operand> {
        let mask = self.mask();
        if shared { vec![self.union(mask)] } else { mask }
    }
}
