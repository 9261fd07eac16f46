//! The GLB container: a header, and then chunks that each have a length and a type.

use std::io::{self, Read, Write};

use crate::base::{Error, Result};
use crate::io::input::{damaged, read_error, unsupported};

pub const MAGIC: &[u8] = b"glTF";
const VERSION: u32 = 2;
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;
pub const JSON: [u8; 4] = *b"JSON";
pub const BIN: [u8; 4] = *b"BIN\0";

pub type Chunk = ([u8; 4], Vec<u8>);

/// Reads the chunks of one file in turn.
pub struct Chunks<R>(io::Take<R>);

fn word(reader: &mut impl Read) -> Result<[u8; 4]> {
    let mut bytes = [0; 4];
    reader.read_exact(&mut bytes).map_err(|error| read_error("GLB", error))?;
    Ok(bytes)
}

impl<R: Read> Chunks<R> {
    /// Reads the header, and returns the JSON chunk with the reader for those after it.
    pub fn open(mut reader: R) -> Result<(Vec<u8>, Self)> {
        let mut number = || word(&mut reader).map(u32::from_le_bytes);
        let [_magic, version, length] = [number()?, number()?, number()?];
        if version != VERSION {
            return Err(unsupported("GLB", format!("version {version}")));
        }
        let mut chunks = Self(reader.take(u64::from(length).saturating_sub(HEADER_BYTES as u64)));
        match chunks.next().transpose()? {
            Some((JSON, json)) => Ok((json, chunks)),
            _ => Err(damaged("GLB", "it does not start with a JSON chunk")),
        }
    }

    fn read(&mut self) -> Result<Chunk> {
        let length = u32::from_le_bytes(word(&mut self.0)?);
        let kind = word(&mut self.0)?;
        let mut bytes = Vec::new();
        if self.0.by_ref().take(length.into()).read_to_end(&mut bytes)? < length as usize {
            return Err(read_error("GLB", io::ErrorKind::UnexpectedEof.into()));
        }
        Ok((kind, bytes))
    }
}

impl<R: Read> Iterator for Chunks<R> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        (self.0.limit() > 0).then(|| self.read())
    }
}

pub fn write(chunks: &[Chunk], writer: &mut impl Write) -> Result<()> {
    let padded = |bytes: &[u8]| bytes.len().next_multiple_of(4);
    let length: usize = chunks.iter().map(|(_, bytes)| CHUNK_HEADER_BYTES + padded(bytes)).sum();
    let length = u32::try_from(HEADER_BYTES + length)
        .map_err(|_| Error::Invalid("a .glb file cannot hold 4 GiB or more: use .gltf".into()))?;
    writer.write_all(&[MAGIC, &VERSION.to_le_bytes(), &length.to_le_bytes()].concat())?;
    for (kind, bytes) in chunks {
        writer.write_all(&[(padded(bytes) as u32).to_le_bytes(), *kind].concat())?;
        writer.write_all(bytes)?;
        let filler = if *kind == JSON { b' ' } else { 0 };
        writer.write_all(&vec![filler; padded(bytes) - bytes.len()])?;
    }
    Ok(())
}
