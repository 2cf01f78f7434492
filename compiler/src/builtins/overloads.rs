//! Generates the built-ins that are a matter of shape or address space.
//!
//! A vector overload calls the scalar function for each lane, or `__lane_NAME` where the library
//! has one because vectors follow other rules. Loads, stores, shuffles and copies are written out.

use scoria_shaders::Piece;

use super::emit::{Emitter, shaped_like};
use super::signature::{Parameter, Signature, mangle};
use crate::address_space;
use crate::llvm::{AttributePlace, Module, Opcode, Type, TypeKind, Value};

/// In the order of `enum Rounding` in the library.
const ROUNDINGS: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

enum Recipe<'c> {
    /// Calls `symbol` for each lane, with `constants` after the arguments. A pointer as the last
    /// argument receives a second result, with elements of type `output`.
    Lanes {
        symbol: String,
        constants: Vec<u32>,
        output: Option<Type<'c>>,
    },
    Load(Layout),
    Store {
        layout: Layout,
        to_half: String,
        rounding: u32,
    },
    Shuffle,
    GroupCopy {
        element_bytes: u32,
    },
    Prefetch,
}

impl<'c> Recipe<'c> {
    /// Checks what a mangled name leaves open, above all the result.
    fn gives(&self, result: Type<'c>, given: &[Value<'c>]) -> bool {
        let is_integer = |value: &Value| value.ty().scalar().int_bits().is_some();
        let is_index = |value: &Value| value.ty().int_bits() == Some(64);
        let is_number = result.scalar().number_bits().is_some();
        let is_void = result.kind() == TypeKind::LLVMVoidTypeKind;
        match (self, given) {
            (Self::Lanes { .. }, _) => {
                is_number
                    && given.iter().all(|it| [None, result.lanes()].contains(&it.ty().lanes()))
            }
            (Self::Load(_), [offset, _]) => is_number && is_index(offset),
            (Self::Store { .. }, [_, offset, _]) => is_void && is_index(offset),
            (Self::Shuffle, [sources @ .., mask]) => {
                sources
                    .iter()
                    .all(|it| it.ty() == sources[0].ty() && it.ty().scalar() == result.scalar())
                    && is_integer(mask)
                    && mask.ty().lanes() == result.lanes()
            }
            (Self::GroupCopy { .. }, [_, _, sizes @ .., event]) => {
                sizes.iter().all(is_index) && event.ty() == result
            }
            _ => is_void,
        }
    }
}

/// How `vload` or `vstore` finds a vector in memory.
struct Layout {
    as_halves: bool,
    /// Vectors are aligned to their size, and three elements take the room of four.
    aligned: bool,
}

/// Gives the declared function a body, if it is such a built-in.
pub fn derive<'c>(module: &Module<'c>, function: Value<'c>) {
    let symbol = function.name();
    let found = Signature::of(&symbol, function, module.context());
    let result = function.value_type().return_type();
    let arguments: Vec<_> = function.parameters().collect();
    let recipe = found.and_then(|found| choose(module, function, &found));
    let Some(recipe) = recipe.filter(|recipe| recipe.gives(result, &arguments)) else { return };
    function.define(|builder| Emitter { module, builder }.follow(recipe, result, &arguments));
    function.set_linkage(super::LIBRARY_LINKAGE);
    function.add_attribute(AttributePlace::Function, "alwaysinline");
}

fn choose<'c>(module: &Module<'c>, function: Value<'c>, found: &Signature) -> Option<Recipe<'c>> {
    let (name, parameters) = (found.name, &found.parameters[..]);
    let (rounding, stem) = (0..5)
        .rev()
        .find_map(|index| Some((index, name.strip_suffix(ROUNDINGS[index as usize])?)))?;
    let (stem, saturate) = stem.strip_suffix("_sat").map_or((stem, 0), |stem| (stem, 1));
    let stem = stem.trim_end_matches(|last: char| last.is_ascii_digit());
    let layout = Layout { as_halves: stem.ends_with("_half"), aligned: stem.ends_with("a_half") };
    let lanes = |name: &str, parameters: &str, constants, output| {
        let symbol = mangle(name, parameters);
        Piece::defining(&symbol).map(|_| Recipe::Lanes { symbol, constants, output })
    };

    match (stem, parameters) {
        ("vload" | "vload_half" | "vloada_half", [_, Parameter { is_pointer: true, .. }]) => {
            Some(Recipe::Load(layout))
        }
        ("vstore" | "vstore_half" | "vstorea_half", [data, _, to]) if to.is_pointer => {
            let to_half = mangle("__half_bits", &format!("{}i", data.scalar.0));
            Some(Recipe::Store { layout, to_half, rounding })
        }
        ("shuffle", [first, .., mask]) if first.lanes > 1 && mask.lanes > 1 => {
            Some(Recipe::Shuffle)
        }
        ("async_work_group_copy", [to, _, _, _])
        | ("async_work_group_strided_copy", [to, _, _, _, _]) => {
            let scalar_bytes = bytes(to.scalar.ty(module.context())?);
            Some(Recipe::GroupCopy { element_bytes: scalar_bytes * to.lanes.next_power_of_two() })
        }
        ("prefetch", [_, _]) => Some(Recipe::Prefetch),
        (_, [from]) if stem.starts_with("convert_") => {
            let parameters = format!("{}ii", from.scalar.0);
            lanes(&format!("__{stem}"), &parameters, vec![saturate, rounding], None)
        }
        (_, [inputs @ .., last]) => {
            let width = function.value_type().return_type().lanes().unwrap_or(1);
            let fits = |parameter: &Parameter| [1, width].contains(&parameter.lanes);
            if !parameters.iter().all(fits) || inputs.iter().any(|input| input.is_pointer) {
                return None;
            }
            let output = last.scalar.ty(module.context()).filter(|_| last.is_pointer);
            let scalars = found.scalar_parameters();
            lanes(&format!("__lane_{name}"), &scalars, Vec::new(), output)
                .or_else(|| lanes(name, &scalars, Vec::new(), output))
        }
        _ => None,
    }
}

fn bytes(scalar: Type) -> u32 {
    scalar.number_bits().unwrap_or(8) / 8
}

impl<'c> Emitter<'_, 'c> {
    fn follow(
        &self,
        recipe: Recipe<'c>,
        result: Type<'c>,
        given: &[Value<'c>],
    ) -> Option<Value<'c>> {
        let half_bits = |shape| shaped_like(shape, self.module.context().int_type(16));
        match recipe {
            Recipe::Lanes { symbol, constants, output: None } => {
                let constants = constants.into_iter().map(|constant| self.int(constant));
                let arguments: Vec<_> = given.iter().copied().chain(constants).collect();
                Some(self.map(&symbol, result, &arguments))
            }
            Recipe::Lanes { symbol, output: Some(output), .. } => {
                Some(self.map_with_output(&symbol, result, output, given))
            }
            Recipe::Load(layout) => {
                let stored = if layout.as_halves { half_bits(result) } else { result };
                let (address, alignment) = self.locate(&layout, stored, given[1], given[0]);
                let data = self.builder.load_aligned(stored, address, alignment);
                Some(match layout.as_halves {
                    true => self.map(&mangle("__half_value", "t"), result, &[data]),
                    false => data,
                })
            }
            Recipe::Store { layout, to_half, rounding } => {
                let mut data = given[0];
                if layout.as_halves {
                    data = self.map(&to_half, half_bits(data.ty()), &[data, self.int(rounding)]);
                }
                let (address, alignment) = self.locate(&layout, data.ty(), given[2], given[1]);
                self.builder.store_aligned(data, address, alignment);
                None
            }
            Recipe::Shuffle => Some(self.shuffle(result, given)),
            Recipe::GroupCopy { element_bytes } => Some(self.group_copy(element_bytes, given)),
            Recipe::Prefetch => None,
        }
    }

    fn map_with_output(
        &self,
        symbol: &str,
        result: Type<'c>,
        output: Type<'c>,
        given: &[Value<'c>],
    ) -> Value<'c> {
        let (&destination, inputs) = given.split_last().expect("the pointer is an argument");
        let alignment = bytes(output);
        let slot = self.builder.alloca(output, alignment);
        self.gather(result, |lane| {
            let scalars = inputs.iter().map(|&input| self.lane(input, lane));
            let first = self.call(symbol, result.scalar(), &Vec::from_iter(scalars.chain([slot])));
            let second = self.builder.load_aligned(output, slot, alignment);
            let address = self.builder.element_address(output, destination, self.int(lane));
            self.builder.store_aligned(second, address, alignment);
            first
        })
    }

    /// The address and alignment of vector number `offset`.
    fn locate(
        &self,
        layout: &Layout,
        stored: Type<'c>,
        pointer: Value<'c>,
        offset: Value<'c>,
    ) -> (Value<'c>, u32) {
        let lanes = stored.lanes().unwrap_or(1);
        let stride = if layout.aligned { lanes.next_power_of_two() } else { lanes };
        let index = self.builder.binary(Opcode::LLVMMul, offset, offset.ty().int(stride.into()));
        let alignment = bytes(stored.scalar()) * if layout.aligned { stride } else { 1 };
        (self.builder.element_address(stored.scalar(), pointer, index), alignment)
    }

    fn shuffle(&self, result: Type<'c>, given: &[Value<'c>]) -> Value<'c> {
        let (&mask, sources) = given.split_last().expect("the mask is an argument");
        let width = sources[0].ty().lanes().expect("the sources are vectors");
        let count = width * sources.len() as u32;
        let joined = self.gather(result.scalar().vector(count), |lane| {
            self.lane(sources[(lane / width) as usize], lane % width)
        });
        let mask = self.builder.binary(Opcode::LLVMAnd, mask, mask.ty().int((count - 1).into()));
        self.gather(result, |lane| self.builder.extract_element(joined, self.lane(mask, lane)))
    }

    /// Returns the event that was passed in, since waiting for any event is the same barrier.
    fn group_copy(&self, element_bytes: u32, given: &[Value<'c>]) -> Value<'c> {
        let (to, from, count) = (given[0], given[1], given[2]);
        let one = count.ty().int(1);
        let stride = if given.len() == 5 { given[3] } else { one };
        let (parameters, to_stride, from_stride) = match to.ty().address_space() {
            Some(address_space::LOCAL) => ("PU3AS3vPU3AS1Kvmmm", one, stride),
            _ => ("PU3AS1vPU3AS3Kvmmm", stride, one),
        };
        let mover = mangle(&format!("__group_copy_{element_bytes}"), parameters);
        let void = self.module.context().void_type();
        self.call(&mover, void, &[to, from, count, to_stride, from_stride]);
        given[given.len() - 1]
    }
}
