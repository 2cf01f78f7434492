//! Between vectors that hold one field of each lane and memory that holds one record after another.

use super::operand::Operand;
use super::writer::Writer;

impl Writer {
    /// `chunks`, end to end, hold a record of as many fields for each lane. Gives each field.
    pub fn deinterleave(&mut self, chunks: &[Operand]) -> Vec<Operand> {
        let count = chunks.len();
        if count % 2 == 1 {
            let field = |field| self.pick(chunks, |lane| lane * count as u32 + field);
            return (0..count as u32).map(field).collect();
        }
        // Halving takes n log n shuffles, where picking each field would take n squared.
        let [even, odd] = [0, 1].map(|parity| {
            let half = chunks.chunks(2).map(|pair| self.pick(pair, |lane| 2 * lane + parity));
            let half: Vec<_> = half.collect();
            self.deinterleave(&half)
        });
        even.into_iter().zip(odd).flat_map(<[_; 2]>::from).collect()
    }

    /// The inverse of [`deinterleave`](Self::deinterleave).
    pub fn interleave(&mut self, fields: &[Operand]) -> Vec<Operand> {
        if fields.len() % 2 == 1 {
            return self.weave(fields);
        }
        let [even, odd] = [0, 1].map(|parity| {
            let half: Vec<_> = fields.iter().skip(parity).step_by(2).cloned().collect();
            self.interleave(&half)
        });
        even.into_iter().zip(odd).flat_map(|(x, y)| self.weave(&[x, y])).collect()
    }

    /// Joins vectors end to end. Their number is a power of two.
    pub fn concatenate(&mut self, parts: &[Operand]) -> Operand {
        if let [whole] = parts {
            return whole.clone();
        }
        let (first, second) = parts.split_at(parts.len() / 2);
        let (first, second) = (self.concatenate(first), self.concatenate(second));
        self.shuffle(&first, &second, 2 * first.ty.width(), |lane| lane)
    }

    fn weave(&mut self, fields: &[Operand]) -> Vec<Operand> {
        let (count, width) = (fields.len() as u32, fields[0].ty.width());
        let source = |element: u32| element % count * width + element / count;
        (0..count).map(|chunk| self.pick(fields, |lane| source(chunk * width + lane))).collect()
    }

    /// A vector as wide as each source, whose lanes `index` numbers through all of them.
    fn pick(&mut self, sources: &[Operand], index: impl Fn(u32) -> u32) -> Operand {
        let width = sources[0].ty.width();
        let mut picked = sources[0].clone();
        for (number, source) in (0..).zip(sources).skip(1) {
            picked = self.shuffle(&picked, source, width, |lane| match index(lane) {
                wanted if wanted / width == number => width + wanted % width,
                wanted if number == 1 => wanted % width,
                _ => lane,
            });
        }
        picked
    }
}
