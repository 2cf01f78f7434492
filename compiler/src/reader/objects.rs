//! Private and local variables, which get their addresses once the unused ones are known.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use scoria_interface::{FIRST_ADDRESS, Failure, FailureKind};
use scoria_ir::{Module, Object, ObjectId, Op, Space};

use super::Result;

/// The most bytes in either space. Devices offer far less.
const MAX_BYTES: u64 = 1 << 30;

struct Variable {
    space: Space,
    bytes: u64,
    alignment: u32,
}

#[derive(Default)]
pub struct Objects {
    variables: PrimaryMap<ObjectId, Variable>,
}

impl Objects {
    pub fn add(&mut self, space: Space, bytes: u64, alignment: u32) -> ObjectId {
        let bytes = bytes.clamp(1, MAX_BYTES + 1).next_multiple_of(4);
        self.variables.push(Variable { space, bytes, alignment: alignment.max(4) })
    }

    /// Objects that only say which space they are in.
    pub fn unplaced(&self) -> PrimaryMap<ObjectId, Object> {
        self.variables.values().map(|v| Object { space: v.space, address: 0, bytes: 0 }).collect()
    }

    /// Leaves the module with the objects that it uses, the most aligned first.
    pub fn place(&self, module: &mut Module) -> Result<()> {
        let blocks =
            module.functions.values_mut().flat_map(|function| function.blocks.values_mut());
        let uses =
            blocks.flat_map(|block| &mut block.insts).filter_map(|inst| match &mut inst.op {
                Op::ObjectAddress(object) => Some(object),
                _ => None,
            });
        let mut uses: Vec<_> = uses.collect();
        uses.sort_by_key(|id| std::cmp::Reverse(self.variables[**id].alignment));

        module.objects.clear();
        let mut placed = SecondaryMap::<_, Option<ObjectId>>::new();
        let (mut private_end, mut local_end) = (u64::from(FIRST_ADDRESS), u64::from(FIRST_ADDRESS));
        for id in uses {
            let Variable { space, bytes, alignment } = self.variables[*id];
            let end = if space == Space::Local { &mut local_end } else { &mut private_end };
            *id = *placed[*id].get_or_insert_with(|| {
                let address = end.next_multiple_of(alignment.into());
                *end = address + bytes;
                module.objects.push(Object { space, address: address as u32, bytes: bytes as u32 })
            });
            if *end - u64::from(FIRST_ADDRESS) > MAX_BYTES {
                let space = if space == Space::Local { "local" } else { "private" };
                let log = format!("its {space} variables take more than {MAX_BYTES} bytes");
                return Err(Failure::new(FailureKind::Limit, log));
            }
        }
        Ok(())
    }
}
