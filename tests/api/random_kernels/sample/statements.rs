//! Random statements: those of the whole group, and those of one work-item.

use super::super::expressions::{UINT, pick};
use super::{GROUP_LABELS, Generator, VIEWS};

const MAX_DEPTH: u32 = 3;

/// What encloses a statement.
#[derive(Clone, Copy, Default)]
pub(super) struct Nest {
    pub depth: u32,
    pub loops: u32,
    pub may_break: bool,
}

impl Generator {
    /// A condition on which the whole group agrees.
    fn group_condition(&mut self) -> String {
        format!("in[group * 7 + u0 * 3 + u1 + jumps + {}] >> 20 & 1", self.rng().u8(..))
    }

    /// A statement that the whole group runs together.
    pub(super) fn group_statement(&mut self, depth: u32, in_loop: bool) {
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
        let body = |this: &mut Self, in_loop| {
            (0..this.rng().u8(1..4)).for_each(|_| this.group_statement(depth + 1, in_loop));
        };
        if self.group_labels < GROUP_LABELS && self.rng().u8(..4) == 0 {
            emit!(self, "G{}:;", self.group_labels);
            self.group_labels += 1;
        }
        match self.rng().u8(..12) {
            6 | 7 => {
                let label = self.rng().u32(..GROUP_LABELS);
                emit!(self, "if ({} && jumps++ < 3) goto G{label};", self.group_condition());
            }
            0 | 1 => {
                let (name, _, length) = pick(self.rng(), &VIEWS);
                let other = format!("(id + {}) % {}", self.value(UINT), self.group);
                let (owner, index) = (
                    pick(self.rng(), &["shared[k]", "(mine - 2 * id)[2 * k]"]),
                    self.scope.index(length, 1),
                );
                emit!(
                    self,
                    "{{ uint k = {other}, j = {index}; {barrier} y += {owner}.{name}[j]; {barrier} }}"
                );
            }
            2 => {
                let (op, x) = (pick(self.rng(), &["add", "xor", "max", "sub"]), self.value(UINT));
                emit!(
                    self,
                    "if ({}) atomic_{op}(&total, {x}); {barrier} z ^= total; {barrier}",
                    self.condition()
                );
            }
            3 if depth < 2 => {
                emit!(self, "if ({}) {{", self.group_condition());
                body(self, in_loop);
                emit!(self, "}} else {{");
                body(self, in_loop);
                emit!(self, "}}");
            }
            4 if depth < 2 => {
                emit!(self, "for (u{depth} = 0; u{depth} < (in[group] >> 30) + 1; u{depth}++) {{");
                body(self, true);
                emit!(self, "}}");
            }
            5 if in_loop => {
                let jump = pick(self.rng(), &["break", "continue"]);
                emit!(self, "if ({}) {jump};", self.group_condition());
            }
            _ => self.region(Nest { depth, ..Nest::default() }),
        }
    }

    /// Statements without barriers, among which a `goto` may jump.
    pub(super) fn region(&mut self, nest: Nest) {
        self.labels = self.labels.end..self.labels.end + pick(self.rng(), &[0, 0, 1, 2, 4]);
        (0..self.rng().u8(2..5)).for_each(|_| self.statement(nest));
        while self.next_label < self.labels.end {
            self.label();
        }
    }

    fn label(&mut self) {
        emit!(self, "L{}:;", self.next_label);
        self.next_label += 1;
    }

    fn block(&mut self, nest: Nest, close: &str) {
        (0..self.rng().u8(1..4))
            .for_each(|_| self.statement(Nest { depth: nest.depth + 1, ..nest }));
        self.lines.push(close.into());
    }

    fn statement(&mut self, nest: Nest) {
        if self.next_label < self.labels.end && self.rng().u8(..4) == 0 {
            self.label();
        }
        let (may_nest, counter) = (nest.depth < MAX_DEPTH, nest.loops);
        let in_loop = Nest { loops: nest.loops + 1, may_break: true, ..nest };
        match self.rng().u8(..22) {
            0..3 if may_nest => {
                emit!(self, "if ({}) {{", self.condition());
                if self.rng().bool() {
                    self.block(nest, "} else {");
                }
                self.block(nest, "}");
            }
            3 | 4 if may_nest => {
                let count = self.scope.index(6, 1);
                emit!(self, "for (i{counter} = 0; i{counter} < {count}; i{counter}++) {{");
                self.block(in_loop, "}");
            }
            5 if may_nest => {
                emit!(self, "do {{");
                let close = format!("}} while ({} && fuel++ < 12);  // loop", self.condition());
                self.block(in_loop, &close);
            }
            6 if may_nest => {
                emit!(self, "switch ({}) {{", self.scope.index(9, 2));
                for case in ["case 1", "case 2: case 7", "default", "case 4", "case 5"] {
                    if self.rng().bool() {
                        emit!(self, "{case}: {{");
                        let close = pick(self.rng(), &["} break;  // case", "}"]);
                        self.block(Nest { depth: MAX_DEPTH - 1, may_break: true, ..nest }, close);
                    }
                }
                emit!(self, "}}");
            }
            7 if nest.may_break => emit!(self, "if ({}) break;", self.condition()),
            8 if nest.loops > 0 => emit!(self, "if ({}) continue;", self.condition()),
            9..12 if !self.labels.is_empty() => {
                let label = self.scope.rng.u32(self.labels.clone());
                emit!(self, "if ({} && fuel++ < 12) goto L{label};", self.condition());
            }
            12 if self.result.is_some() => {
                let result = self.value(self.result.unwrap());
                emit!(self, "if ({}) return {result};", self.condition());
            }
            13 if !self.functions.is_empty() && nest.loops < 2 => {
                let index = self.scope.rng.usize(..self.functions.len());
                let lane = if self.functions[index].lanes > 1 { ".y" } else { "" };
                emit!(
                    self,
                    "{{ uint r = f{index}({}, in, s, t){lane}; z += r; }}",
                    self.value(UINT)
                );
            }
            14 | 15 => self.memory_statement(),
            _ => {
                let (place, ty) = self.scope.place(2, |place| place.writable).unwrap();
                match self.rng().u8(..4) {
                    0 if ty.lanes > 1 => {
                        let lane = self.rng().digit(ty.lanes);
                        emit!(self, "{place}.s{lane} = {};", self.value(ty.element()));
                    }
                    1 => emit!(self, "{place} ^= {};", self.value(ty)),
                    _ => emit!(self, "{place} = {};", self.value(ty)),
                }
            }
        }
    }

    fn memory_statement(&mut self) {
        let unions: &[_] =
            if self.result.is_some() { &["u"] } else { &["u", "mine[0]", "shared[id]"] };
        let [first, second] = [(); 2].map(|()| pick(self.rng(), unions));
        let (test, index) = (self.condition(), self.scope.index(4, 2));
        match self.rng().u8(..7) {
            0 => emit!(self, "p = {test} ? &z : &u.w[{index}];"),
            1 => emit!(self, "if ({test}) t = *s; else *s = t;"),
            2 => emit!(self, "{{ U copy = {first}; copy.h[{index}] += y; {second} = copy; }}"),
            3 => emit!(
                self,
                "vstore4(vload4(0, {first}.b + {index}) + (uchar)x, 1, {second}.b + 3);"
            ),
            4 => emit!(
                self,
                "{{ uint3 w = vload3(0, {first}.w + 1); w[x % 3] = y; z += w[{index} % 3]; }}"
            ),
            5 => emit!(self, "{{ uint j = {index}; EITHER({test}, &{first}, &{second}) }};"),
            _ => emit!(
                self,
                "for (uint k = 0, n = {index} * 4; k < n; k++) {first}.b[k] = {second}.b[k + 1];"
            ),
        }
    }
}
