//! Loads and stores of one row, by the cheapest means that the lanes' addresses allow.

mod scattered;

use scoria_interface::Isa;
use scoria_ir::Type;

use super::operand::{Operand, POINTER, Ty};
use super::writer::{INVARIANT, Writer};
use crate::analysis::Lanes;

/// Memory that idle lanes may read and write: enough for the longest access.
pub const SINK_BYTES: u32 = 128;

/// Up to this many elements from one lane's to the next, whole vectors beat a gather.
const LONGEST_SPARSE_STEP: u32 = 8;

/// Where the lanes of a row point: at `base + index + displacement`.
#[derive(Clone)]
pub struct Place {
    /// Without one, `index` is an address.
    pub base: Option<Operand>,
    /// Signed. Just the first lane's, if the lanes are linear.
    pub index: Operand,
    pub displacement: i64,
    pub lanes: Lanes,
}

/// `count` consecutive elements for each lane of `mask`.
#[derive(Clone)]
pub struct RowAccess {
    pub isa: Isa,
    pub place: Place,
    pub element: Type,
    pub count: u32,
    pub mask: Operand,
    /// The mask is known to have a lane.
    pub occupied: bool,
    /// The idle lanes' elements exist too, and belong to this thread.
    pub owns_all: bool,
    pub invariant: bool,
}

/// How evenly spaced lanes lie, in a way that needs no gather.
#[derive(Clone, Copy)]
enum Pattern {
    Same,
    /// This many elements apart.
    Ascending(u32),
    Descending,
}

pub fn sink() -> Operand {
    POINTER.named("%sink")
}

impl Place {
    fn pointer(&self, writer: &mut Writer, index: &Operand) -> Operand {
        let pointer = match &self.base {
            Some(base) => writer.offset(base, index),
            None => writer.cast("inttoptr", index, Ty { lanes: index.ty.lanes, ..POINTER }),
        };
        writer.offset_constant(&pointer, self.displacement)
    }

    /// Every lane's address.
    pub fn pointers(&self, writer: &mut Writer, width: u32) -> Operand {
        let index = match self.lanes {
            Lanes::Linear { stride, .. } => writer.spread(&self.index, stride, width),
            Lanes::Varying { .. } => self.index.clone(),
        };
        // On the base, the displacement is added once and not in every lane.
        match &self.base {
            Some(base) => {
                let base = writer.offset_constant(base, self.displacement);
                writer.offset(&base, &index)
            }
            None => self.pointer(writer, &index),
        }
    }
}

impl RowAccess {
    pub fn load(&self, writer: &mut Writer) -> Vec<Operand> {
        let Some(pattern) = self.pattern() else {
            return match self.overlapping_elements() {
                Some(singles) => singles.iter().flat_map(|single| single.load(writer)).collect(),
                None => self.gather(writer),
            };
        };
        let (first, condition) = self.first_lane(writer, pattern);
        let load = |writer: &mut Writer| {
            let fields = self.load_evenly(writer, pattern, &first);
            if self.place.lanes.is_uniform() {
                return fields;
            }
            fields.iter().map(|field| writer.splat(field, self.width())).collect()
        };
        writer.choose(condition, load, |writer| self.gather(writer))
    }

    /// Each value is a vector, unless the place is uniform.
    pub fn store(&self, writer: &mut Writer, values: &[Operand]) {
        let is_worthwhile =
            |pattern: &Pattern| !matches!(pattern, Pattern::Same) || self.place.lanes.is_uniform();
        let Some(pattern) = self.pattern().filter(is_worthwhile) else {
            return self.scatter(writer, values);
        };
        let (first, condition) = self.first_lane(writer, pattern);
        let store_as = |access: &Self, writer: &mut Writer| {
            access.store_evenly(writer, pattern, &first, values);
            Vec::new()
        };
        let store = |writer: &mut Writer| {
            if !self.has_slow_masked_store(pattern) {
                return store_as(self, writer);
            }
            let full = Self { mask: self.mask.ty.constant(1), ..self.clone() };
            let is_full = Some(writer.all(&self.mask));
            writer.choose(is_full, |it| store_as(&full, it), |it| store_as(self, it))
        };
        let scatter = |writer: &mut Writer| {
            self.scatter(writer, values);
            Vec::new()
        };
        writer.choose(condition, store, scatter);
    }

    /// The address of a uniform place, or of the sink if the row is idle.
    pub fn uniform_pointer(&self, writer: &mut Writer) -> Operand {
        self.first_lane(writer, Pattern::Same).0
    }

    fn width(&self) -> u32 {
        self.mask.ty.width()
    }

    fn vector(&self) -> Ty {
        Ty::of(self.element).vector(self.width())
    }

    fn bytes(&self) -> i64 {
        self.element.bytes().into()
    }

    fn has_masked_moves(&self) -> bool {
        self.isa == Isa::Avx512 || (self.isa == Isa::Avx2 && self.bytes() >= 4)
    }

    /// On AMD's processors, AVX2's takes as long as a store for each lane. A full row needs none.
    fn has_slow_masked_store(&self, pattern: Pattern) -> bool {
        let is_dense = match pattern {
            Pattern::Same => false,
            Pattern::Ascending(step) => step == self.count,
            Pattern::Descending => true,
        };
        let is_masked = self.has_masked_moves() && !self.mask.is_full() && !self.owns_all;
        self.isa == Isa::Avx2 && is_dense && is_masked
    }

    fn pattern(&self) -> Option<Pattern> {
        let stride = self.place.lanes.stride()?;
        if stride == 0 {
            return Some(Pattern::Same);
        }
        if stride == -self.bytes() && self.count == 1 {
            return Some(Pattern::Descending);
        }
        let step =
            u32::try_from(stride / self.bytes()).ok().filter(|_| stride % self.bytes() == 0)?;
        let is_sparse =
            (self.count..=LONGEST_SPARSE_STEP).contains(&step) && self.has_masked_moves();
        (step == self.count || is_sparse).then_some(Pattern::Ascending(step))
    }

    /// Each element as an access of its own, if one lane's elements run into the next one's.
    fn overlapping_elements(&self) -> Option<Vec<Self>> {
        let stride = self.place.lanes.stride()?;
        let single = |element| {
            let displacement = self.place.displacement + i64::from(element) * self.bytes();
            Self { place: Place { displacement, ..self.place.clone() }, count: 1, ..self.clone() }
        };
        let overlaps =
            self.count > 1 && (1..i64::from(self.count) * self.bytes()).contains(&stride);
        overlaps.then(|| (0..self.count).map(single).collect())
    }

    /// The first lane's address, and what must hold at run time for `pattern` to serve.
    fn first_lane(&self, writer: &mut Writer, pattern: Pattern) -> (Operand, Option<Operand>) {
        let mut index = self.place.index.clone();
        let mut condition = None;
        if let Lanes::Varying { likely: Some(stride) } = self.place.lanes {
            let indices = writer.freeze(&index);
            index = writer.extract(&indices, &Operand::integer(Type::I32, 0));
            let expected = writer.spread(&index, stride, self.width());
            let is_even = writer.compare("icmp eq", &indices, &expected);
            let is_fine = writer.select(&self.mask, &is_even, &is_even.ty.constant(1));
            condition = Some(writer.all(&is_fine));
        }
        let mut first = self.place.pointer(writer, &index);
        if let Pattern::Same = pattern {
            if !self.occupied {
                let is_occupied = writer.any(&self.mask);
                first = writer.select(&is_occupied, &first, &sink());
            }
        } else if !self.has_masked_moves() && !self.mask.is_full() && !self.owns_all {
            let is_full = writer.all(&self.mask);
            condition = Some(match condition {
                Some(is_even) => writer.binary("and", &is_even, &is_full),
                None => is_full,
            });
        }
        (first, condition)
    }

    /// The lanes that an even access must leave alone; none where `first_lane` has ruled them out.
    fn move_mask(&self) -> Operand {
        if self.has_masked_moves() || self.owns_all {
            self.mask.clone()
        } else {
            self.mask.ty.constant(1)
        }
    }

    /// The address and the mask of each vector's worth of memory.
    fn chunks(
        &self,
        writer: &mut Writer,
        pattern: Pattern,
        first: &Operand,
    ) -> Vec<(Operand, Operand)> {
        let (mask, width) = (self.move_mask(), self.width());
        let Pattern::Ascending(step) = pattern else {
            let start = writer.offset_constant(first, (1 - i64::from(width)) * self.bytes());
            return vec![(start, if mask.is_full() { mask } else { reverse(writer, &mask) })];
        };
        let chunk = |chunk: u32| {
            let pointer = writer.offset_constant(first, i64::from(chunk * width) * self.bytes());
            if step == 1 || (mask.is_full() && step == self.count) {
                return (pointer, mask.clone());
            }
            let owner = |lane| match chunk * width + lane {
                element if element % step < self.count => element / step,
                _ => width,
            };
            (pointer, writer.shuffle(&mask, &mask.ty.constant(0), width, owner))
        };
        (0..step).map(chunk).collect()
    }

    fn load_evenly(&self, writer: &mut Writer, pattern: Pattern, first: &Operand) -> Vec<Operand> {
        let note = if self.invariant { INVARIANT } else { "" };
        if let Pattern::Same = pattern {
            let field = |field| {
                let pointer = writer.offset_constant(first, i64::from(field) * self.bytes());
                writer.load_noted(Ty::of(self.element), &pointer, note)
            };
            return (0..self.count).map(field).collect();
        }
        let ty = self.vector();
        let chunks = self.chunks(writer, pattern, first);
        let load = |(pointer, mask): &(Operand, Operand)| {
            if mask.is_full() || self.owns_all {
                writer.load_noted(ty, pointer, note)
            } else {
                writer.intrinsic("masked.load", ty, &[pointer, mask, &ty.constant(0)])
            }
        };
        let chunks: Vec<_> = chunks.iter().map(load).collect();
        if let Pattern::Descending = pattern {
            return vec![reverse(writer, &chunks[0])];
        }
        let mut fields = writer.deinterleave(&chunks);
        fields.truncate(self.count as usize);
        fields
    }

    fn store_evenly(
        &self,
        writer: &mut Writer,
        pattern: Pattern,
        first: &Operand,
        values: &[Operand],
    ) {
        let chunks = match pattern {
            Pattern::Same => return self.store_last_lane(writer, first, values),
            Pattern::Descending => vec![reverse(writer, &values[0])],
            Pattern::Ascending(step) => {
                let mut fields = values.to_vec();
                fields.resize(step as usize, self.vector().poison());
                writer.interleave(&fields)
            }
        };
        for (chunk, (pointer, mask)) in chunks.iter().zip(self.chunks(writer, pattern, first)) {
            if mask.is_full() {
                writer.store(chunk, &pointer);
            } else if self.owns_all {
                // Unlike a masked store, this can be forwarded to the next load.
                let old = writer.load(chunk.ty, &pointer);
                let merged = writer.select(&mask, chunk, &old);
                writer.store(&merged, &pointer);
            } else {
                writer
                    .line(format_args!("call void @llvm.masked.store({chunk}, {pointer}, {mask})"));
            }
        }
    }

    fn store_last_lane(&self, writer: &mut Writer, pointer: &Operand, values: &[Operand]) {
        let bits = writer.mask_bits(&self.mask);
        let bits = writer.binary_constant("or", &bits, 1);
        let idle_at_end =
            writer.intrinsic("ctlz", bits.ty, &[&bits, &Operand::integer(Type::Bool, 1)]);
        let last = writer.binary_constant("xor", &idle_at_end, (self.width() - 1).into());
        for (field, value) in (0..).zip(values) {
            let value =
                if value.ty.lanes.is_some() { writer.extract(value, &last) } else { value.clone() };
            let pointer = writer.offset_constant(pointer, field * self.bytes());
            writer.store(&value, &pointer);
        }
    }
}

fn reverse(writer: &mut Writer, vector: &Operand) -> Operand {
    writer.intrinsic("vector.reverse", vector.ty, &[vector])
}
