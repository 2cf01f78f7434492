//! Turns loads and stores into naturally aligned accesses of one integer each.
//!
//! The bytes of an access are cut into the widest pieces that its alignment and the rule allow,
//! whatever its elements are: a long may become two words, and four chars one.

use crate::{Function, MemoryAccess, Op, Space, Type, Values};

/// `rule` sees the space, element type and description of each access. It gives the most bytes
/// that a piece may have, or `None` to keep the access as it is.
pub fn split_accesses(
    function: &mut Function,
    rule: impl Fn(Space, Type, MemoryAccess) -> Option<u32>,
) {
    function.rewrite(|builder, inst| {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
        let elements = inst.accessed_values();
        let (pointer, types) = (inst.args[0], builder.function.types(elements));
        let widest = rule(builder.ty(pointer).space()?, types[0], access)?.min(access.alignment);
        let pieces = Type::covering(types[0].bytes() * types.len() as u32, widest);

        let mut offset = 0;
        let places = pieces.iter().map(|piece| {
            let place = (builder.ptr_add_constant(pointer, offset.into()), access.at(offset));
            offset += piece.bytes();
            place
        });
        let places: Vec<_> = places.collect();
        if let Op::Load(_) = inst.op {
            let loads = places.into_iter().zip(pieces);
            let parts: Values = loads
                .map(|((pointer, access), piece)| builder.load(access, pointer, piece, 1)[0])
                .collect();
            Some(builder.repack(&parts, &types))
        } else {
            for ((pointer, access), part) in
                places.into_iter().zip(builder.repack(elements, &pieces))
            {
                builder.store(access, pointer, &[part]);
            }
            Some(Values::new())
        }
    });
}
