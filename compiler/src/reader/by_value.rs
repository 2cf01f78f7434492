//! A struct that a kernel takes by value starts as a private object. If it is only read, at
//! constant offsets, the reads go to the argument block and the object goes. If not, it is filled.

use std::collections::{HashMap, HashSet};

use scoria_ir::{Builder, Function, MemoryAccess, ObjectId, Op, Type, Value, Values, passes};

use super::memory::Place;

/// A struct's place in the argument block.
#[derive(Clone, Copy)]
pub struct Struct {
    pub offset: u32,
    pub bytes: u32,
}

/// Reads consecutive numbers from the argument block.
pub fn read_block(b: &mut Builder, mut offset: u32, types: &[Type]) -> Values {
    let values = types.iter().map(|&ty| {
        let alignment = MemoryAccess::aligned(4).at(offset).alignment;
        let pieces = match alignment >= ty.bytes().min(4) {
            true => vec![ty],
            false => Type::covering(ty.bytes(), alignment),
        };
        let pieces = pieces.into_iter().map(|piece| {
            offset += piece.bytes();
            b.op(Op::Argument { offset: offset - piece.bytes() }, &[], piece)
        });
        let pieces: Values = pieces.collect();
        b.repack(&pieces, &[ty])[0]
    });
    values.collect()
}

/// The kernel must be simplified, and take each object's address once.
pub fn lower(kernel: &mut Function, structs: &HashMap<ObjectId, Struct>) {
    let mut pointers = HashMap::<Value, (ObjectId, u64)>::new();
    let mut copied = HashSet::new();
    for block in kernel.blocks.values() {
        for inst in &block.insts {
            let base = inst.args.first().and_then(|pointer| pointers.get(pointer)).copied();
            let bytes = inst.results.iter().map(|&x| u64::from(kernel.ty(x).bytes())).sum::<u64>();
            match (inst.op, base, inst.args.last().and_then(|&x| kernel.as_constant(x))) {
                (Op::ObjectAddress(object), ..) if structs.contains_key(&object) => {
                    pointers.insert(inst.results[0], (object, 0));
                }
                (Op::PtrAdd, Some((object, offset)), Some(more)) => {
                    pointers.insert(inst.results[0], (object, offset + more));
                }
                (Op::Load(_), Some((object, offset)), _)
                    if offset + bytes <= structs[&object].bytes.into() => {}
                _ => copied.extend(inst.args.iter().filter_map(|x| Some(pointers.get(x)?.0))),
            }
        }
        copied.extend(block.terminator.uses().filter_map(|x| Some(pointers.get(&x)?.0)));
    }

    kernel.rewrite(|b, inst| match inst.op {
        Op::Load(_) => {
            let (object, offset) =
                pointers.get(&inst.args[0]).filter(|p| !copied.contains(&p.0))?;
            let types = b.function.types(&inst.results);
            Some(read_block(b, structs[object].offset + *offset as u32, &types))
        }
        Op::ObjectAddress(object) if copied.contains(&object) => {
            let Struct { offset, bytes } = structs[&object];
            let words = read_block(b, offset, &vec![Type::I32; bytes.div_ceil(4) as usize]);
            let pointer = b.op(inst.op, &[], b.ty(inst.results[0]));
            Place { pointer, access: MemoryAccess::aligned(4) }.store(b, 0, &words);
            Some([pointer][..].into())
        }
        _ => None,
    });
    passes::simplify(kernel);
}
