//! Random expressions. None has a side effect, overflows a signed type or divides by zero.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub bits: u32,
    pub signed: bool,
    pub lanes: u32,
}

pub const UINT: Type = Type { bits: 32, signed: false, lanes: 1 };

impl Type {
    pub fn scalar(rng: &mut Rng) -> Self {
        Self { bits: pick(rng, &[8, 16, 32, 32, 64]), signed: rng.bool(), lanes: 1 }
    }

    pub fn any(rng: &mut Rng) -> Self {
        Self {
            lanes: pick(rng, &[1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8]),
            ..Self::scalar(rng)
        }
    }

    pub fn element(self) -> Self {
        Self { lanes: 1, ..self }
    }

    /// The name of a type with as many lanes.
    fn with_name(self, name: &str) -> String {
        if self.lanes > 1 { format!("{name}{}", self.lanes) } else { name.into() }
    }

    fn unsigned(self) -> Self {
        Self { signed: false, ..self }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        write!(f, "{}{}", if self.signed { "" } else { "u" }, self.with_name(name))
    }
}

pub fn pick<T: Clone>(rng: &mut Rng, list: &[T]) -> T {
    list[rng.usize(..list.len())].clone()
}

/// Something to read and perhaps to write. A `#` in its text stands for an index below `length`.
#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    pub length: u32,
    pub writable: bool,
}

pub struct Scope {
    pub rng: Rng,
    pub places: Vec<Place>,
}

impl Scope {
    pub fn add(&mut self, text: impl Into<String>, ty: Type, length: u32, writable: bool) {
        self.places.push(Place { text: text.into(), ty, length, writable });
    }

    pub fn index(&mut self, length: u32, depth: u32) -> String {
        if depth == 0 || length == 1 || self.rng.u8(..3) == 0 {
            return self.rng.u32(..length).to_string();
        }
        format!("{} % {length}", self.value(UINT, depth - 1))
    }

    pub fn place(&mut self, depth: u32, fits: impl Fn(&Place) -> bool) -> Option<(String, Type)> {
        let place = self
            .rng
            .choice(self.places.iter().filter(|place| fits(place)).collect::<Vec<_>>())?
            .clone();
        Some((place.text.replace('#', &self.index(place.length, depth)), place.ty))
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let (ty, below) = (Type::scalar(&mut self.rng), depth.saturating_sub(1));
        match self.rng.u8(..8) {
            0 if depth > 0 => {
                let op = pick(&mut self.rng, &["&&", "||", "!="]);
                format!("({} {op} {})", self.condition(below), self.condition(below))
            }
            1 => {
                let (ty, test) = (Type { lanes: 4, ..ty }, pick(&mut self.rng, &["any", "all"]));
                format!("{test}({} < {})", self.value(ty, below), self.value(ty, below))
            }
            2..5 => format!("(({} & {}) != 0)", self.value(ty, below), 1 << self.rng.u32(..7)),
            _ => {
                let op = pick(&mut self.rng, &["<", "<=", ">", ">=", "<", ">", "==", "!="]);
                format!("({} {op} {})", self.value(ty, below), self.value(ty, below))
            }
        }
    }

    fn constant(&mut self, ty: Type) -> String {
        let (top, any) = (1u64 << (ty.bits - 1), self.rng.u64(..));
        let bits = pick(&mut self.rng, &[0, 1, top, top - 1, u64::MAX, any % 40, any, any]);
        format!("(({ty})(({}){bits:#x}ul))", ty.element())
    }

    /// Gives `x` the type `to`, whatever that takes.
    fn convert(&mut self, mut x: String, from: Type, to: Type) -> String {
        if from.lanes != to.lanes && from.lanes > 1 {
            let lanes: String = (0..to.lanes).map(|_| self.rng.digit(from.lanes)).collect();
            x = format!("({x}).s{lanes}");
        } else if from.lanes != to.lanes {
            return format!("(({to})(({}){x}))", to.element());
        }
        format!("convert_{to}{}({x})", pick(&mut self.rng, &["", "", "", "", "", "", "_sat"]))
    }

    pub fn value(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..8) == 0 {
            let is_constant = self.rng.u8(..6) == 0;
            return match self.place(depth, |_| !is_constant) {
                Some((x, from)) => self.convert(x, from, ty),
                None => self.constant(ty),
            };
        }
        let (depth, unsigned) = (depth - 1, ty.unsigned());
        // Narrow scalars are promoted to `int`, which a product can overflow.
        let wide =
            if ty.lanes == 1 { Type { bits: ty.bits.max(32), ..unsigned } } else { unsigned };
        let [x, y] = [(); 2].map(|()| self.value(ty, depth));
        let element = ty.element();
        let text = match self.rng.u8(..20) {
            0..6 => {
                let op = pick(&mut self.rng, &["+", "+", "-", "*", "<<"]);
                format!("convert_{wide}({x}) {op} convert_{wide}({y})")
            }
            6..9 => format!("{x} {} {y}", pick(&mut self.rng, &["^", "^", "&", "|", ">>"])),
            9 => {
                let sign = if ty.signed && self.rng.bool() { "-" } else { "" };
                format!(
                    "{x} {} {sign}(({y} & ({element})63) + ({element})2)",
                    pick(&mut self.rng, &["/", "%"])
                )
            }
            10 => format!(
                "{x} {} ({element}){}",
                pick(&mut self.rng, &["/", "%", ">>"]),
                self.rng.u8(1..100)
            ),
            11 => format!("{} ? {x} : {y}", self.condition(depth)),
            12 | 13 => {
                let names = [
                    "min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate",
                    "abs_diff",
                ];
                format!("{}({x}, {y})", pick(&mut self.rng, &names))
            }
            14 => {
                let name = pick(&mut self.rng, &["abs", "clz", "popcount", "~"]);
                format!("convert_{ty}({name}({x})) ^ {y}")
            }
            15 => format!("select({x}, {y}, {})", self.value(ty, depth)),
            16 => return self.reinterpreted(ty, depth),
            17 => {
                // Signed arithmetic that cannot overflow, so that the compiler may assume as much.
                let (short, int) =
                    (Type { bits: 16, signed: true, ..ty }, Type { bits: 32, signed: true, ..ty });
                format!(
                    "convert_{int}(convert_{short}({x})) * -77 + convert_{int}(convert_{short}({y}))"
                )
            }
            18 => {
                // Floats that hold these numbers exactly.
                let (float, char) = (ty.with_name("float"), Type { bits: 8, signed: true, ..ty });
                let [x, y] = [x, y].map(|x| format!("convert_{float}(convert_{char}({x}))"));
                let round = pick(&mut self.rng, &["", "floor", "ceil", "rint", "round", "fabs"]);
                format!("convert_{}({round}({x} * {y} * 0.25f - {x}))", ty.with_name("int"))
            }
            _ => {
                let from = Type::any(&mut self.rng);
                let x = self.value(from, depth);
                return self.convert(x, from, ty);
            }
        };
        match ty.lanes {
            1 => format!("(({ty})({text}))"),
            _ => format!("convert_{ty}({text})"),
        }
    }

    /// The bits of a value of another shape.
    fn reinterpreted(&mut self, ty: Type, depth: u32) -> String {
        let shapes =
            [8, 16, 32, 64].map(|bits| Type { bits, lanes: ty.bits * ty.lanes / bits, ..ty });
        let fitting =
            shapes.into_iter().filter(|shape| ty.lanes != 3 && (1..=16).contains(&shape.lanes));
        let from = self.rng.choice(fitting.collect::<Vec<_>>()).unwrap_or(ty);
        format!("as_{ty}({})", self.value(from, depth))
    }
}
