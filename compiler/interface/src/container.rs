//! The bytes of a program binary. Every later release must read format 1, so it uses none of our
//! internal types.
//!
//! | Bytes | Hold, with numbers in little-endian order |
//! |---|---|
//! | 8 | `SCORIACL` |
//! | 4 | the format: 1 |
//! | 4 | 1 for a compiled object, 2 for a library, 4 for an executable |
//! | 8 + n | n, then the build options in UTF-8 |
//! | 8 + n | n, then LLVM bitcode from before built-ins and optimisation |
//! | 8 + n | n, then finished code, which only the compiler build that made it can use |
//! | 32 | the BLAKE3 hash of all the above |

const MAGIC: &[u8; 8] = b"SCORIACL";
const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    Object = 1,
    Library = 2,
    Executable = 4,
}

#[derive(Debug, PartialEq)]
pub struct Container<'a> {
    pub kind: BinaryKind,
    pub options: &'a str,
    pub bitcode: &'a [u8],
    pub finished: &'a [u8],
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ContainerError {
    #[error("the binary was not made by Scoria")]
    Foreign,
    #[error("the binary has format {0}, which needs a later release of Scoria")]
    Format(u32),
    #[error("the binary is truncated or altered")]
    Damaged,
}

impl<'a> Container<'a> {
    pub fn write(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        bytes.extend(FORMAT.to_le_bytes());
        bytes.extend((self.kind as u32).to_le_bytes());
        for section in [self.options.as_bytes(), self.bitcode, self.finished] {
            bytes.extend((section.len() as u64).to_le_bytes());
            bytes.extend(section);
        }
        let checksum = blake3::hash(&bytes);
        bytes.extend(checksum.as_bytes());
        bytes
    }

    pub fn read(bytes: &'a [u8]) -> Result<Self, ContainerError> {
        if !bytes.starts_with(MAGIC) {
            return Err(ContainerError::Foreign);
        }
        let mut rest = match bytes.split_last_chunk::<{ blake3::OUT_LEN }>() {
            Some((body, checksum)) if blake3::hash(body) == *checksum => body,
            _ => return Err(ContainerError::Damaged),
        };
        take::<{ MAGIC.len() }>(&mut rest)?;
        let format = u32::from_le_bytes(take(&mut rest)?);
        if format != FORMAT {
            return Err(ContainerError::Format(format));
        }
        let kind = match u32::from_le_bytes(take(&mut rest)?) {
            1 => BinaryKind::Object,
            2 => BinaryKind::Library,
            4 => BinaryKind::Executable,
            _ => return Err(ContainerError::Damaged),
        };
        let mut section = || {
            let length = u64::from_le_bytes(take(&mut rest)?);
            rest.split_off(..length as usize).ok_or(ContainerError::Damaged)
        };
        let options = str::from_utf8(section()?).map_err(|_| ContainerError::Damaged)?;
        let container = Self { kind, options, bitcode: section()?, finished: section()? };
        rest.is_empty().then_some(container).ok_or(ContainerError::Damaged)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], ContainerError> {
    let first;
    (first, *bytes) = bytes.split_first_chunk().ok_or(ContainerError::Damaged)?;
    Ok(*first)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: Container =
        Container { kind: BinaryKind::Library, options: "-w", bitcode: b"BC", finished: b"x" };

    #[test]
    fn format_1_keeps_its_layout() {
        let body = b"SCORIACL\x01\0\0\0\x02\0\0\0\
            \x02\0\0\0\0\0\0\0-w\x02\0\0\0\0\0\0\0BC\x01\0\0\0\0\0\0\0x";
        let bytes = [body.as_slice(), blake3::hash(body).as_bytes()].concat();
        assert_eq!(SAMPLE.write(), bytes);
        assert_eq!(Container::read(&bytes), Ok(SAMPLE));
    }

    #[test]
    fn any_damage_is_seen_even_under_a_right_checksum() {
        let bytes = SAMPLE.write();
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 0x80;
            assert!(Container::read(&altered).is_err());
            assert!(Container::read(&bytes[..at]).is_err());
        }
        for length in 0..bytes.len() - blake3::OUT_LEN {
            let body = &bytes[..length];
            assert!(Container::read(&[body, blake3::hash(body).as_bytes()].concat()).is_err());
        }
        assert!(Container::read(&[&bytes[..], blake3::hash(&bytes).as_bytes()].concat()).is_err());
    }
}
