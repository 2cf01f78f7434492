//! Loads and stores of a row whose lanes may point anywhere.

use scoria_interface::Isa;
use scoria_ir::Type;

use super::{RowAccess, sink};
use crate::emit::operand::Operand;
use crate::emit::writer::Writer;

impl RowAccess {
    /// How many elements to move as one short vector for each lane, which with a transposition
    /// beats a gather for each.
    fn record_length(&self) -> Option<u32> {
        [4, 2].into_iter().find(|&length| self.count.is_multiple_of(length))
    }

    /// The addresses and the mask to gather or scatter with. Without an instruction for it, LLVM
    /// would branch on every lane; idle lanes go to the sink instead.
    fn scattered(&self, writer: &mut Writer, has_instruction: bool) -> (Operand, Operand) {
        let pointers = self.place.pointers(writer, self.width());
        if has_instruction && self.bytes() >= 4 && self.record_length().is_none() {
            return (pointers, self.mask.clone());
        }
        let sinks = writer.splat(&sink(), self.width());
        (writer.select(&self.mask, &pointers, &sinks), self.mask.ty.constant(1))
    }

    /// For each record of `length` elements, each lane's address.
    fn records(&self, writer: &mut Writer, pointers: &Operand, length: u32) -> Vec<Vec<Operand>> {
        let lane = |lane| writer.extract(pointers, &Operand::integer(Type::I32, lane));
        let lanes: Vec<_> = (0..self.width()).map(lane).collect();
        let record = |record: u32| {
            let offset = i64::from(record * length) * self.bytes();
            lanes.iter().map(|lane| writer.offset_constant(lane, offset)).collect()
        };
        (0..self.count / length).map(record).collect()
    }

    pub(super) fn gather(&self, writer: &mut Writer) -> Vec<Operand> {
        let (ty, (pointers, mask)) = (self.vector(), self.scattered(writer, self.isa >= Isa::Avx2));
        if let Some(length) = self.record_length() {
            let records = self.records(writer, &pointers, length);
            let fields = records.iter().flat_map(|lanes| {
                let loaded: Vec<_> =
                    lanes.iter().map(|lane| writer.load(ty.vector(length), lane)).collect();
                let chunks = loaded.chunks((self.width() / length) as usize);
                let chunks: Vec<_> = chunks.map(|parts| writer.concatenate(parts)).collect();
                writer.deinterleave(&chunks)
            });
            return fields.collect();
        }
        let field = |field| {
            let pointers = writer.offset_constant(&pointers, i64::from(field) * self.bytes());
            writer.intrinsic("masked.gather", ty, &[&pointers, &mask, &ty.constant(0)])
        };
        (0..self.count).map(field).collect()
    }

    pub(super) fn scatter(&self, writer: &mut Writer, values: &[Operand]) {
        let (pointers, mask) = self.scattered(writer, self.isa == Isa::Avx512);
        if let Some(length) = self.record_length() {
            let (records, per_chunk) =
                (self.records(writer, &pointers, length), self.width() / length);
            for (lanes, fields) in records.iter().zip(values.chunks(length as usize)) {
                let chunks = writer.interleave(fields);
                for (lane, pointer) in (0..).zip(lanes) {
                    let (chunk, first) =
                        (&chunks[(lane / per_chunk) as usize], lane % per_chunk * length);
                    let record = writer.shuffle(chunk, chunk, length, |field| first + field);
                    writer.store(&record, pointer);
                }
            }
            return;
        }
        for (field, value) in (0..).zip(values) {
            let pointers = writer.offset_constant(&pointers, field * self.bytes());
            writer
                .line(format_args!("call void @llvm.masked.scatter({value}, {pointers}, {mask})"));
        }
    }
}
