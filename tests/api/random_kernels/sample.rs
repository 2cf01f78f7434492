//! Random kernels, with their types, variables and functions.
//!
//! Every variable is set at the top of its function, every loop and `goto` is bounded, and
//! work-items share memory only between barriers, in code that the whole group reaches. That stays true
//! when whole statements are deleted, so a kernel is easy to reduce.

macro_rules! emit {
    ($generator:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        $generator.lines.push(line)
    }};
}

mod statements;

use fastrand::Rng;

use self::statements::Nest;
use super::expressions::{Scope, Type, UINT, pick};

pub const OUT_WORDS_PER_ITEM: usize = 8;
const GROUP_LABELS: u32 = 2;
const STRUCT_FIELDS: usize = 4;
/// The members of a union, each with its element's bits and its length.
const VIEWS: [(&str, u32, u32); 4] = [("b", 8, 16), ("h", 16, 8), ("w", 32, 4), ("d", 64, 2)];

/// Works on one of two unions, through a generic pointer if there are such.
const EITHER: &str = "#define BUMP(g) { (g)->b[j] += z; y ^= (g)->w[0]; }
#ifdef __opencl_c_generic_address_space
#define EITHER(test, a, b) U *g = test ? (U *)a : (U *)b; BUMP(g)
#else
#define EITHER(test, a, b) if (test) BUMP(a) else BUMP(b)
#endif";

pub struct Sample {
    pub source: String,
    pub options: &'static str,
    pub items: usize,
    pub group: usize,
}

struct Generator {
    scope: Scope,
    lines: Vec<String>,
    fields: Vec<(Type, u32)>,
    /// The result type of each function so far.
    functions: Vec<Type>,
    /// The result type of the function being written; `None` in the kernel.
    result: Option<Type>,
    /// The labels that a `goto` may name, and the first of them that is not placed yet.
    labels: std::ops::Range<u32>,
    next_label: u32,
    /// How many of the labels that the whole group may jump to are placed.
    group_labels: u32,
    group: usize,
}

impl Sample {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (group, has_generics) = (pick(&mut rng, &[1, 5, 16, 24, 64, 64]), rng.u8(..4) == 0);
        let (items, options) = (3 * group, if has_generics { "-cl-std=CL3.0" } else { "" });
        let fields =
            (0..STRUCT_FIELDS).map(|_| (Type::any(&mut rng), pick(&mut rng, &[1, 1, 2, 5])));
        let mut generator = Generator {
            fields: fields.collect(),
            scope: Scope { rng, places: Vec::new() },
            lines: Vec::new(),
            functions: Vec::new(),
            result: None,
            labels: 0..0,
            next_label: 0,
            group_labels: 0,
            group,
        };
        emit!(generator, "// options: {options}\n// global: {items}\n// local: {group}");
        emit!(generator, "// out: {}\n", items * OUT_WORDS_PER_ITEM);
        generator.types();
        // Most faults need only a few statements, and short kernels are quick to build.
        let (functions, statements) = if seed.is_multiple_of(5) { (3, 3..7) } else { (1, 1..3) };
        (0..generator.rng().u8(..functions)).for_each(|_| generator.function());
        generator.kernel(statements);
        Self { source: generator.lines.join("\n") + "\n", options, items, group }
    }

    /// The source, with a suffix on each name that it has at program scope.
    pub fn with_suffix(&self, suffix: u64) -> String {
        let rename = |name| format!("#undef {name}\n#define {name} {name}_{suffix}\n");
        ["S", "U", "table", "f0", "f1", "test"].map(rename).concat() + &self.source
    }
}

impl Generator {
    fn rng(&mut self) -> &mut Rng {
        &mut self.scope.rng
    }

    fn value(&mut self, ty: Type) -> String {
        let depth = pick(self.rng(), &[0, 1, 1, 2]);
        self.scope.value(ty, depth)
    }

    fn condition(&mut self) -> String {
        self.scope.condition(1)
    }

    fn types(&mut self) {
        let fields = self.fields.iter().enumerate().map(|(i, (ty, n))| format!("{ty} m{i}[{n}]; "));
        let (fields, packed) = (fields.collect::<String>(), self.rng().u8(..4) == 0);
        emit!(
            self,
            "typedef union {{ uchar b[16]; ushort h[8]; uint w[4]; ulong d[2]; uint4 v; }} U;"
        );
        emit!(
            self,
            "typedef struct {} {{ {fields}}} S;",
            if packed { "__attribute__((packed))" } else { "" }
        );
        let table: Vec<_> = (0..11).map(|_| self.rng().i16(..).to_string()).collect();
        emit!(self, "constant short table[11] = {{{}}};", table.join(", "));
        emit!(self, "{EITHER}");
    }

    fn add_struct(&mut self, prefix: &str) {
        for (index, (ty, length)) in self.fields.clone().into_iter().enumerate() {
            self.scope.add(format!("{prefix}m{index}[#]"), ty, length, true);
        }
    }

    fn add_union(&mut self, prefix: &str) {
        for (name, bits, length) in VIEWS {
            self.scope.add(format!("{prefix}{name}[#]"), Type { bits, ..UINT }, length, true);
        }
        self.scope.add(format!("{prefix}v"), Type { lanes: 4, ..UINT }, 1, true);
    }

    /// Declares what every function has. It needs `x` and `in`.
    fn variables(&mut self) {
        self.scope.add("x", UINT, 1, true);
        self.scope.add("in[#]", UINT, 1024, false);
        self.scope.add("table[#]", Type { bits: 16, signed: true, lanes: 1 }, 11, false);
        emit!(self, "uint fuel = 0, i0 = 0, i1 = 0, i2 = 0, y = x * 77 + 1, z = ~x, *p = &y;");
        for index in 0..self.rng().u32(3..7) {
            let ty = Type::any(self.rng());
            emit!(self, "{ty} v{index} = {};", self.value(ty));
            // Twice, so that plain variables are as common as memory.
            (0..2).for_each(|_| self.scope.add(format!("v{index}"), ty, 1, true));
        }
        let (ty, length) = (Type::scalar(self.rng()), pick(self.rng(), &[2, 3, 9, 40]));
        emit!(self, "{ty} a[{length}] = {{{}, {}}};", self.value(ty), self.value(ty));
        self.scope.add("a[#]", ty, length, true);
        emit!(self, "U u; u.v = {};", self.value(Type { lanes: 4, ..UINT }));
        self.add_union("u.");
        ["y", "z", "(*p)"].into_iter().for_each(|name| self.scope.add(name, UINT, 1, true));
        ["i0", "i1"].into_iter().for_each(|name| self.scope.add(name, UINT, 1, false));
    }

    /// Mixes each variable into `x`, so that none is dead.
    fn digest(&mut self) {
        for place in self.scope.places.clone().into_iter().filter(|place| place.writable) {
            let text = place.text.replace('#', &self.scope.index(place.length, 1));
            let lane = if place.ty.lanes > 1 {
                format!(".s{}", self.rng().digit(place.ty.lanes))
            } else {
                String::new()
            };
            let high = if place.ty.bits == 64 {
                format!(" + (uint)({text}{lane} >> 32)")
            } else {
                String::new()
            };
            emit!(self, "x = x * 33 + (uint){text}{lane}{high};");
        }
    }

    fn function(&mut self) {
        let (result, index) = (Type::any(self.rng()), self.functions.len());
        let attribute = pick(self.rng(), &["", "__attribute__((noinline)) "]);
        emit!(self, "{attribute}{result} f{index}(uint x, global const uint *in, S *s, S t) {{");
        self.result = Some(result);
        self.scope.places.clear();
        ["s->", "t."].into_iter().for_each(|prefix| self.add_struct(prefix));
        self.variables();
        self.region(Nest { depth: 1, ..Nest::default() });
        self.digest();
        emit!(self, "return {} ^ ({})x; }}\n", self.value(result), result.element());
        self.functions.push(result);
    }

    fn kernel(&mut self, statements: std::ops::Range<u8>) {
        let group = self.group;
        emit!(self, "kernel void test(global uint *out, global const uint *in) {{");
        emit!(self, "local U shared[{group}]; local uint total;");
        emit!(
            self,
            "uint id = get_local_id(0), group = get_group_id(0), x = in[get_global_id(0)], u0 = 0, u1 = 0, jumps = 0;"
        );
        emit!(
            self,
            "global U *mine = (global U *)out + 2 * get_global_id(0); S t = {{0}}, other = {{0}}, *s = &other;"
        );
        emit!(self, "shared[id].v = x; if (id == 0) total = 0; barrier(CLK_LOCAL_MEM_FENCE);");
        self.result = None;
        self.scope.places.clear();
        ["id", "group", "u0"].into_iter().for_each(|name| self.scope.add(name, UINT, 1, false));
        self.variables();
        ["s->", "t."].into_iter().for_each(|prefix| self.add_struct(prefix));
        ["mine->", "shared[id]."].into_iter().for_each(|prefix| self.add_union(prefix));
        (0..self.rng().u8(statements)).for_each(|_| self.group_statement(0, false));
        (self.group_labels..GROUP_LABELS).for_each(|label| emit!(self, "G{label}:;"));
        self.digest();
        emit!(self, "mine[1].w[0] = x; }}");
    }
}
