//! Writes LLVM instructions as text.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use scoria_ir::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Number(Type),
    Integer(u32),
    Pointer,
}

/// A scalar, or a vector if it has `lanes`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    pub element: Element,
    pub lanes: Option<u32>,
}

/// A register or a constant. It displays with its type, as most instructions want it.
#[derive(Clone, PartialEq, Eq)]
pub struct Operand {
    pub ty: Ty,
    pub name: Rc<str>,
}

#[derive(Clone, Copy)]
pub struct Label(u32);

pub const POINTER: Ty = Ty { element: Element::Pointer, lanes: None };

/// The metadata that every module ends with.
pub const METADATA: &str = "!0 = !{}\n!1 = !{!\"branch_weights\", i32 200, i32 1}\n";
pub const INVARIANT: &str = ", !invariant.load !0";
const LIKELY: &str = ", !prof !1";

impl Ty {
    /// The kernel's pointers are integers here.
    pub fn of(ty: Type) -> Self {
        let ty = if ty.space().is_some() { ty.as_integer() } else { ty };
        Self { element: Element::Number(ty), lanes: None }
    }

    pub fn vector(self, lanes: u32) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    pub fn scalar(self) -> Self {
        Self { lanes: None, ..self }
    }

    /// As many lanes, of another type.
    pub fn with(self, ty: Type) -> Self {
        Self { lanes: self.lanes, ..Self::of(ty) }
    }

    pub fn number(self) -> Type {
        match self.element {
            Element::Number(ty) => ty,
            _ => unreachable!("{self} is no type of the kernel IR"),
        }
    }

    pub fn width(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    /// An upper bound on the size in memory, and a power of two.
    pub fn bytes(self) -> u32 {
        self.number().bytes() * self.width()
    }

    pub fn named(self, name: impl Display) -> Operand {
        Operand { ty: self, name: name.to_string().into() }
    }

    pub fn poison(self) -> Operand {
        self.named("poison")
    }

    /// These bits in every lane.
    pub fn constant(self, bits: u64) -> Operand {
        let scalar = match self.element {
            _ if bits == 0 => return self.named("zeroinitializer"),
            Element::Number(ty) if ty.is_float() => {
                format!("bitcast (i{} {} to {})", ty.bits(), ty.sign_extend(bits), self.scalar())
            }
            Element::Number(ty) => ty.sign_extend(bits).to_string(),
            _ => bits.to_string(),
        };
        match self.lanes {
            Some(_) => self.named(format_args!("splat ({} {scalar})", self.scalar())),
            None => self.named(scalar),
        }
    }

    /// A constant vector of integers.
    pub fn lanes_from(self, lane: impl Fn(u32) -> i64) -> Operand {
        let value = |index| self.number().sign_extend(lane(index) as u64);
        let lanes = (0..self.width()).map(|index| format!("{} {}", self.scalar(), value(index)));
        self.named(format_args!("<{}>", list(lanes)))
    }
}

impl Operand {
    pub fn integer(ty: Type, value: impl Into<i64>) -> Self {
        Ty::of(ty).constant(value.into() as u64)
    }

    pub fn is_constant(&self) -> bool {
        !self.name.starts_with('%')
    }

    /// A mask that is known to have every lane.
    pub fn is_full(&self) -> bool {
        self.ty.number() == Type::Bool && *self == self.ty.constant(1)
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.element) {
            (Some(lanes), _) => write!(f, "<{lanes} x {}>", self.scalar()),
            (None, Element::Pointer) => f.write_str("ptr"),
            (None, Element::Integer(bits)) => write!(f, "i{bits}"),
            (None, Element::Number(Type::F16)) => f.write_str("half"),
            (None, Element::Number(Type::F32)) => f.write_str("float"),
            (None, Element::Number(Type::F64)) => f.write_str("double"),
            (None, Element::Number(ty)) => write!(f, "i{}", ty.bits()),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%l{}", self.0)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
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
