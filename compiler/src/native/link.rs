//! Links one ELF object into an image that runs at any page-aligned address.

use std::collections::HashMap;
use std::error::Error;

use object::{
    Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind, Symbol,
};

pub struct Linked {
    pub image: Vec<u8>,
    pub entry: u32,
    pub stack_bytes: u64,
}

/// A return address, and room to align a frame.
const CALL_BYTES: u64 = 8 + 128;

pub fn link(object: &[u8]) -> Result<Linked, Box<dyn Error>> {
    let file = object::File::parse(object)?;
    let is_loaded = |section: &_| {
        matches!(ObjectSection::kind(section), SectionKind::Text | SectionKind::ReadOnlyData)
    };
    let (mut image, mut starts) = (Vec::new(), HashMap::new());
    for section in file.sections().filter(is_loaded) {
        image.resize(image.len().next_multiple_of(section.align().max(1) as usize), 0);
        starts.insert(section.index(), image.len() as i64);
        image.extend(section.data()?);
    }
    let address = |symbol: Symbol| match symbol.section_index().and_then(|index| starts.get(&index))
    {
        Some(start) => Ok(start + symbol.address() as i64),
        None => Err(format!("the code refers to {}", symbol.name().unwrap_or_default())),
    };

    for section in file.sections().filter(is_loaded) {
        for (offset, relocation) in section.relocations() {
            let (
                RelocationKind::Relative | RelocationKind::PltRelative,
                32,
                RelocationTarget::Symbol(symbol),
            ) = (relocation.kind(), relocation.size(), relocation.target())
            else {
                return Err(format!("unexpected {relocation:?}").into());
            };
            let place = starts[&section.index()] + offset as i64;
            let distance = address(file.symbol_by_index(symbol)?)? + relocation.addend() - place;
            image[place as usize..][..4].copy_from_slice(&i32::try_from(distance)?.to_le_bytes());
        }
    }

    let entry = address(file.symbol_by_name(scoria_cpu::ENTRY).ok_or("the code has no entry")?)?;
    Ok(Linked { image, entry: entry.try_into()?, stack_bytes: stack_bytes(&file)? })
}

/// The frames of all functions together: with no recursion, none is on the stack twice.
fn stack_bytes(file: &object::File) -> Result<u64, Box<dyn Error>> {
    let section = file.section_by_name(".stack_sizes").ok_or("the code has no stack sizes")?;
    let (mut records, mut total) = (section.data()?, 0);
    while !records.is_empty() {
        // An address, then a LEB128 size, which is how postcard writes one too.
        let ((_, size), rest): (([u8; 8], u64), _) = postcard::take_from_bytes(records)?;
        (records, total) = (rest, total + size + CALL_BYTES);
    }
    Ok(total)
}
