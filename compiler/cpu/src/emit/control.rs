//! Functions, blocks and edges.
//!
//! A block's parameters and mask are variables that edges assign and that LLVM turns back into
//! registers. Those that lanes may be waiting with at a barrier live in the frame instead.

use std::collections::BTreeSet;
use std::fmt::Write;

use scoria_ir::{Edge, FunctionId, Terminator, Type, Value};

use super::operand::{Element, Operand, Ty, list};
use super::values::{Emitter, Item, Slot, frame};
use super::writer::{Label, Writer};
use super::{Context, FINISHED};
use crate::analysis::{Exit, Mask, Position};

/// What edges hand to a block.
#[derive(Clone)]
struct Inbox {
    label: Label,
    params: Vec<Vec<Slot>>,
    /// Empty if the block has no mask of its own. Holds no lane unless some are waiting.
    mask: Vec<Slot>,
    in_frame: bool,
}

struct Control<'a> {
    emitter: Emitter<'a>,
    id: FunctionId,
    inboxes: Vec<Inbox>,
    /// Where to go on from each barrier, in order.
    resumes: Vec<Label>,
}

/// Appends the function to `text`. Gives the size of its frame.
pub fn emit_function(context: Context, id: FunctionId, text: &mut String) -> u32 {
    let mut control = Control {
        emitter: Emitter::new(context, id),
        id,
        inboxes: Vec::new(),
        resumes: Vec::new(),
    };
    let params = control.params();
    control.open_inboxes();
    let start = control.start();
    let blocks: Vec<_> =
        (0..control.inboxes.len()).map(|position| control.block(position)).collect();

    let Emitter { writer, saves, frame_bytes, .. } = &control.emitter;
    let declared = params.iter().map(|param| match param.ty.element {
        Element::Pointer if *param == frame() => {
            format!("ptr noalias dereferenceable({frame_bytes}) {}", param.name)
        }
        Element::Pointer => format!("ptr noalias {}", param.name),
        _ => param.to_string(),
    });
    let (result, inlining) = if control.is_kernel() {
        ("i32".into(), "alwaysinline")
    } else {
        (context.result_struct(id), "")
    };
    let (label, setup) = start;
    let cases =
        (1..).zip(&control.resumes).map(|(number, label)| format!("i32 {number}, label {label} "));
    let resume = if control.is_kernel() { "%resume" } else { "0" };
    _ = writeln!(
        text,
        "define internal fastcc {result} @{id}({}) {inlining} #0 {{",
        list(declared)
    );
    _ = writeln!(
        text,
        "{}  switch i32 {resume}, label {label} [{}]",
        writer.prologue,
        cases.collect::<String>()
    );
    *text += &setup;
    for ((body, exit), saves) in blocks.iter().zip(saves) {
        text.extend([body, saves, exit].map(String::as_str));
    }
    *text += "}\n";
    *frame_bytes
}

impl Control<'_> {
    fn is_kernel(&self) -> bool {
        self.id == self.emitter.context.module.kernel()
    }

    fn params(&mut self) -> Vec<Operand> {
        let mut params: Vec<_> = Context::tile_params().collect();
        if self.is_kernel() {
            params.extend([frame(), Ty::of(Type::I32).named("%resume")]);
            return params;
        }
        let emitter = &mut self.emitter;
        for row in &mut emitter.entry_mask {
            *row = emitter.writer.fresh(row.ty);
        }
        params.extend(emitter.entry_mask.clone());
        for &param in emitter.function.params() {
            let types =
                emitter.context.parts(emitter.function.ty(param), emitter.plan.shape(param));
            let parts: Vec<_> = types.into_iter().map(|ty| emitter.writer.fresh(ty)).collect();
            params.extend(parts.clone());
            emitter.define(Item::Value(param), parts);
        }
        params
    }

    fn open_inboxes(&mut self) {
        let emitter = &mut self.emitter;
        let (context, function, plan) = (emitter.context, emitter.function, emitter.plan);
        let barriers =
            (0..plan.masks.len()).filter(|&position| emitter.barrier_at(position).is_some());
        let waiting_at_barriers: BTreeSet<_> =
            barriers.flat_map(|position| &plan.schedule.waiting[position]).collect();
        for (position, &block) in plan.order.blocks.iter().enumerate() {
            let in_frame = waiting_at_barriers.contains(&position);
            let label = emitter.writer.label();
            let mut slot = |ty| {
                if in_frame {
                    emitter.frame_slot(ty)
                } else {
                    Slot { pointer: emitter.writer.alloca(ty), ty }
                }
            };
            let params = if position == 0 { &[] } else { &function.blocks[block].params[..] };
            let params = params
                .iter()
                .map(|&param| {
                    context
                        .parts(function.ty(param), plan.shape(param))
                        .into_iter()
                        .map(&mut slot)
                        .collect()
                })
                .collect();
            let rows =
                if plan.masks[position] == Mask::Of(position) { context.tiling.rows } else { 0 };
            let mask = (0..rows).map(|_| slot(context.mask_ty())).collect();
            self.inboxes.push(Inbox { label, params, mask, in_frame });
        }
    }

    /// Empties the inboxes: those in the frame once, and the others on every entry. Gives the label
    /// and the text of the first.
    fn start(&mut self) -> (Label, String) {
        let label = self.emitter.writer.label();
        self.emitter.writer.start(label);
        for inbox in &self.inboxes {
            if inbox.in_frame {
                inbox.clear(&mut self.emitter.writer);
            } else {
                self.emitter.writer.in_prologue(|writer| inbox.clear(writer));
            }
        }
        self.emitter.writer.jump(self.inboxes[0].label);
        (label, std::mem::take(&mut self.emitter.writer.text))
    }

    /// Gives the text of the block's instructions, and that of its exit.
    fn block(&mut self, position: Position) -> (String, String) {
        let inbox = self.inboxes[position].clone();
        let emitter = &mut self.emitter;
        let (plan, function) = (emitter.plan, emitter.function);
        let block = &function.blocks[plan.order.blocks[position]];
        emitter.enter(position);
        emitter.writer.start(inbox.label);
        if let Some(number) = emitter.barrier_at(position) {
            let resume = emitter.writer.label();
            emitter.writer.line(format_args!("ret i32 {number}"));
            emitter.writer.start(resume);
            self.resumes.push(resume);
        }

        for (&param, slots) in block.params.iter().zip(&inbox.params) {
            let parts = emitter.load_slots(slots);
            emitter.define(Item::Value(param), parts);
        }
        let mask = emitter.load_slots(&inbox.mask);
        inbox.clear(&mut emitter.writer);
        if !mask.is_empty() {
            emitter.define(Item::Mask(position), mask.clone());
            if let Some(next) = plan.schedule.skip[position] {
                let (union, run) = (emitter.union(mask), emitter.writer.label());
                let is_occupied = emitter.writer.any(&union);
                emitter.writer.branch(&is_occupied, run, self.inboxes[next].label);
                emitter.writer.start(run);
            }
        }

        block.insts.iter().for_each(|inst| emitter.instruction(inst));
        let body = std::mem::take(&mut emitter.writer.text);
        self.leave(&block.terminator, plan.schedule.exits[position]);
        (body, std::mem::take(&mut self.emitter.writer.text))
    }

    fn leave(&mut self, terminator: &Terminator, exit: Exit) {
        let mask = self.emitter.mask();
        match (terminator, exit) {
            (Terminator::Return(values), _) => self.return_values(values),
            (Terminator::Jump(edge), Exit::To(next)) => {
                self.send(edge, &mask);
                self.emitter.writer.jump(self.inboxes[next].label);
            }
            (Terminator::Branch(condition, edges), Exit::To(next)) => {
                for (edge, mask) in edges.iter().zip(self.part_ways(*condition, &mask)) {
                    self.send(edge, &mask);
                }
                self.emitter.writer.jump(self.inboxes[next].label);
            }
            (Terminator::Branch(condition, edges), Exit::Either(next)) => {
                let condition = self.emitter.part(*condition, 0);
                let labels = [(); 2].map(|()| self.emitter.writer.label());
                self.emitter.writer.branch(&condition, labels[0], labels[1]);
                for ((edge, label), next) in edges.iter().zip(labels).zip(next) {
                    self.emitter.writer.start(label);
                    self.send(edge, &mask);
                    self.emitter.writer.jump(self.inboxes[next].label);
                    self.emitter.forget();
                }
            }
            _ => unreachable!("the schedule follows the terminators"),
        }
    }

    /// The lanes of `mask` for which `condition` holds, and the others. These are selects, not
    /// `and`s, so that poison in idle lanes stays there.
    fn part_ways(&mut self, condition: Value, mask: &[Operand]) -> [Vec<Operand>; 2] {
        let rows = mask.iter().enumerate().map(|(row, mask)| {
            let (holds, writer) = (self.emitter.vector(condition, row), &mut self.emitter.writer);
            let taken = writer.select(mask, &holds, &mask.ty.constant(0));
            (taken.clone(), writer.binary("xor", mask, &taken))
        });
        <(Vec<_>, Vec<_>)>::from_iter(rows).into()
    }

    /// Hands the edge's target the lanes of `mask`, beside any that are waiting there.
    ///
    /// Parameters are assigned in all the block's lanes, which need not wait for the condition. A
    /// lane that goes the other way gets its value again when it does arrive.
    fn send(&mut self, edge: &Edge, mask: &[Operand]) {
        let emitter = &mut self.emitter;
        let running = emitter.mask();
        let target = emitter.plan.order.position[edge.target];
        let merges = emitter.plan.schedule.is_waiting(emitter.position, target);
        let inbox = &self.inboxes[target];
        let params = &emitter.function.blocks[edge.target].params;
        for ((&param, &arg), slots) in params.iter().zip(&edge.args).zip(&inbox.params) {
            let parts = emitter.convert(arg, emitter.plan.shape(param));
            for ((mut part, slot), running) in parts.into_iter().zip(slots).zip(&running) {
                if merges {
                    let waiting = emitter.writer.load(slot.ty, &slot.pointer);
                    part = emitter.writer.select(running, &part, &waiting);
                }
                emitter.writer.store(&part, &slot.pointer);
            }
        }
        for (slot, mask) in inbox.mask.iter().zip(mask) {
            let waiting = if merges {
                emitter.writer.load(slot.ty, &slot.pointer)
            } else {
                slot.ty.constant(0)
            };
            let lanes = emitter.writer.binary("or", mask, &waiting);
            emitter.writer.store(&lanes, &slot.pointer);
        }
    }

    fn return_values(&mut self, values: &[Value]) {
        if self.is_kernel() {
            return self.emitter.writer.line(format_args!("ret i32 {FINISHED}"));
        }
        let emitter = &mut self.emitter;
        let ty = emitter.context.result_struct(self.id);
        let parts = values
            .iter()
            .zip(&emitter.plan.results)
            .flat_map(|(&value, &shape)| emitter.convert(value, shape));
        let parts: Vec<_> = parts.collect();
        let mut whole = "poison".into();
        for (index, part) in parts.iter().enumerate() {
            whole = emitter
                .writer
                .value(part.ty, format_args!("insertvalue {ty} {whole}, {part}, {index}"))
                .name;
        }
        emitter.writer.line(format_args!("ret {ty} {whole}"));
    }
}

impl Inbox {
    /// Poison tells LLVM that a parameter's register is free until the next edge assigns it.
    fn clear(&self, writer: &mut Writer) {
        self.mask.iter().for_each(|slot| writer.store(&slot.ty.constant(0), &slot.pointer));
        if !self.in_frame {
            self.params
                .iter()
                .flatten()
                .for_each(|slot| writer.store(&slot.ty.poison(), &slot.pointer));
        }
    }
}
