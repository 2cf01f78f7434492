//! Writes LLVM instructions as text.

use std::fmt::{self, Display, Write};

use scoria_ir::Type;

use super::operand::{Element, Operand, POINTER, Ty, list};

#[derive(Clone, Copy)]
pub struct Label(u32);

/// The metadata that every module ends with.
pub const METADATA: &str = "!0 = !{}\n!1 = !{!\"branch_weights\", i32 200, i32 1}\n";
pub const INVARIANT: &str = ", !invariant.load !0";
const LIKELY: &str = ", !prof !1";

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%l{}", self.0)
    }
}

/// The body of one function.
#[derive(Default)]
pub struct Writer {
    pub text: String,
    /// What belongs in the entry block.
    pub prologue: String,
    names: u32,
    current: u32,
}

impl Writer {
    pub fn line(&mut self, line: impl Display) {
        writeln!(self.text, "  {line}").expect("a string takes any text");
    }

    pub fn fresh(&mut self, ty: Ty) -> Operand {
        self.names += 1;
        ty.named(format_args!("%v{}", self.names))
    }

    pub fn value(&mut self, ty: Ty, instruction: impl Display) -> Operand {
        let result = self.fresh(ty);
        self.line(format_args!("{} = {instruction}", result.name));
        result
    }

    /// Writes what `write` does to the entry block.
    pub fn in_prologue<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.text, &mut self.prologue);
        let result = write(self);
        std::mem::swap(&mut self.text, &mut self.prologue);
        result
    }

    pub fn label(&mut self) -> Label {
        self.names += 1;
        Label(self.names)
    }

    pub fn start(&mut self, label: Label) {
        self.current = label.0;
        self.line(format_args!("l{}:", label.0));
    }

    pub fn jump(&mut self, target: Label) {
        self.line(format_args!("br label {target}"));
    }

    pub fn branch(&mut self, condition: &Operand, then: Label, otherwise: Label) {
        self.line(format_args!("br {condition}, label {then}, label {otherwise}"));
    }

    /// Runs `usual` if `condition` holds, or there is none, and `rare` if not.
    pub fn choose(
        &mut self,
        condition: Option<Operand>,
        usual: impl FnOnce(&mut Self) -> Vec<Operand>,
        rare: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let Some(condition) = condition else { return usual(self) };
        let [first, second, join] = std::array::from_fn(|_| self.label());
        self.line(format_args!("br {condition}, label {first}, label {second}{LIKELY}"));
        self.start(first);
        let (usual, usual_end) = (usual(self), Label(self.current));
        self.jump(join);
        self.start(second);
        let (rare, rare_end) = (rare(self), Label(self.current));
        self.jump(join);
        self.start(join);
        let phi = |(x, y): (Operand, Operand)| {
            self.value(
                x.ty,
                format_args!("phi {} [{}, {usual_end}], [{}, {rare_end}]", x.ty, x.name, y.name),
            )
        };
        usual.into_iter().zip(rare).map(phi).collect()
    }

    /// Runs `body` on a value that starts as `first` and then is what `body` gave, until it is `end`.
    pub fn repeat(
        &mut self,
        first: &Operand,
        end: &Operand,
        body: impl FnOnce(&mut Self, &Operand) -> Operand,
    ) {
        let variable = self.alloca(first.ty);
        self.store(first, &variable);
        let [test, inside, after] = std::array::from_fn(|_| self.label());
        self.jump(test);
        self.start(test);
        let current = self.load(first.ty, &variable);
        let goes_on = self.compare("icmp ne", &current, end);
        self.branch(&goes_on, inside, after);
        self.start(inside);
        let next = body(self, &current);
        self.store(&next, &variable);
        self.jump(test);
        self.start(after);
    }

    pub fn binary(&mut self, op: impl Display, x: &Operand, y: &Operand) -> Operand {
        self.value(x.ty, format_args!("{op} {x}, {}", y.name))
    }

    pub fn binary_constant(&mut self, op: &str, x: &Operand, bits: u64) -> Operand {
        self.binary(op, x, &x.ty.constant(bits))
    }

    pub fn compare(&mut self, op: &str, x: &Operand, y: &Operand) -> Operand {
        self.value(x.ty.with(Type::Bool), format_args!("{op} {x}, {}", y.name))
    }

    pub fn cast(&mut self, op: &str, x: &Operand, ty: Ty) -> Operand {
        self.value(ty, format_args!("{op} {x} to {ty}"))
    }

    pub fn freeze(&mut self, x: &Operand) -> Operand {
        self.value(x.ty, format_args!("freeze {x}"))
    }

    pub fn select(&mut self, condition: &Operand, x: &Operand, y: &Operand) -> Operand {
        if condition.is_full() {
            return x.clone();
        }
        self.value(x.ty, format_args!("select {condition}, {x}, {y}"))
    }

    /// `name` needs no type suffix: LLVM's parser supplies it.
    pub fn intrinsic(&mut self, name: &str, ty: Ty, args: &[&Operand]) -> Operand {
        self.value(ty, format_args!("call {ty} @llvm.{name}({})", list(args)))
    }

    pub fn extract(&mut self, vector: &Operand, lane: &Operand) -> Operand {
        self.value(vector.ty.scalar(), format_args!("extractelement {vector}, {lane}"))
    }

    /// `pick` numbers the lanes of `x`, then those of `y`.
    pub fn shuffle(
        &mut self,
        x: &Operand,
        y: &Operand,
        lanes: u32,
        pick: impl Fn(u32) -> u32,
    ) -> Operand {
        let picks = Ty::of(Type::I32).vector(lanes).lanes_from(|lane| pick(lane).into());
        self.value(x.ty.vector(lanes), format_args!("shufflevector {x}, {y}, {picks}"))
    }

    /// A vector stays as it is.
    pub fn splat(&mut self, x: &Operand, lanes: u32) -> Operand {
        if x.ty.lanes.is_some() {
            return x.clone();
        }
        let ty = x.ty.vector(lanes);
        let first = self.value(ty, format_args!("insertelement {ty} poison, {x}, i32 0"));
        self.value(
            ty,
            format_args!("shufflevector {first}, {ty} poison, <{lanes} x i32> zeroinitializer"),
        )
    }

    /// The vector whose lanes start at `first` and are `stride` apart.
    pub fn spread(&mut self, first: &Operand, stride: i64, lanes: u32) -> Operand {
        let vector = self.splat(first, lanes);
        if stride == 0 {
            return vector;
        }
        self.binary("add", &vector, &vector.ty.lanes_from(|lane| stride.wrapping_mul(lane.into())))
    }

    /// A mask as an integer with a bit for each lane.
    pub fn mask_bits(&mut self, mask: &Operand) -> Operand {
        self.cast("bitcast", mask, Ty { element: Element::Integer(mask.ty.width()), lanes: None })
    }

    pub fn any(&mut self, mask: &Operand) -> Operand {
        if mask.is_full() {
            return Operand::integer(Type::Bool, 1);
        }
        self.intrinsic("vector.reduce.or", mask.ty.scalar(), &[mask])
    }

    pub fn all(&mut self, mask: &Operand) -> Operand {
        self.intrinsic("vector.reduce.and", mask.ty.scalar(), &[mask])
    }

    /// `bytes` past `pointer`; a vector if either is.
    pub fn offset(&mut self, pointer: &Operand, bytes: &Operand) -> Operand {
        let ty = Ty { lanes: pointer.ty.lanes.or(bytes.ty.lanes), ..POINTER };
        self.value(ty, format_args!("getelementptr i8, {pointer}, {bytes}"))
    }

    pub fn offset_constant(&mut self, pointer: &Operand, bytes: impl Into<i64>) -> Operand {
        match bytes.into() {
            0 => pointer.clone(),
            bytes => self.offset(pointer, &Operand::integer(Type::I64, bytes)),
        }
    }

    pub fn alloca(&mut self, ty: Ty) -> Operand {
        self.in_prologue(|writer| writer.value(POINTER, format_args!("alloca {ty}")))
    }

    /// Nothing is assumed aligned: that costs nothing, and applications lend memory that is not.
    pub fn load(&mut self, ty: Ty, pointer: &Operand) -> Operand {
        self.load_noted(ty, pointer, "")
    }

    pub fn load_noted(&mut self, ty: Ty, pointer: &Operand, metadata: &str) -> Operand {
        self.value(ty, format_args!("load {ty}, {pointer}, align 1{metadata}"))
    }

    pub fn store(&mut self, value: &Operand, pointer: &Operand) {
        self.line(format_args!("store {value}, {pointer}, align 1"));
    }
}
