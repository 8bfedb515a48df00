//! Numbers and names in a body. Integers are LEB128.

use alloc::format;
use alloc::vec::Vec;

use crate::Error;
use crate::spec::Number;

#[derive(Default)]
pub struct Output(pub Vec<u8>);

impl Output {
    pub fn unsigned(&mut self, value: impl Into<u64>) {
        let (bytes, len) = leb128fmt::encode_u64(value.into()).expect("any u64 has an encoding");
        self.0.extend(&bytes[..len]);
    }

    pub fn signed(&mut self, value: i64) {
        let (bytes, len) = leb128fmt::encode_s64(value).expect("any i64 has an encoding");
        self.0.extend(&bytes[..len]);
    }

    pub fn count(&mut self, count: usize) {
        self.unsigned(count as u64);
    }

    pub fn name(&mut self, name: &str) {
        self.count(name.len());
        self.0.extend(name.as_bytes());
    }

    /// An immediate, given its `Word` bits.
    pub fn number(&mut self, number: Number, bits: u64) {
        match number {
            Number::F32 => self.0.extend((bits as u32).to_le_bytes()),
            Number::F64 => self.0.extend(bits.to_le_bytes()),
            Number::I64 => self.signed(bits as i64),
            _ if number.is_signed() => self.signed((bits as i32).into()),
            _ => self.unsigned(bits),
        }
    }
}

pub struct Input<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The checksum was right, so whatever wrote the bytes is at fault.
    #[cold]
    pub fn malformed(&self, problem: &str) -> Error {
        let position = self.position;
        Error::invalid(format!(
            "the stored unit is malformed at byte {position} of its body: {problem}"
        ))
    }

    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    pub fn end(&self) -> Result<(), Error> {
        self.rest()
            .is_empty()
            .then_some(())
            .ok_or_else(|| self.malformed("it goes on after the last function"))
    }

    pub fn unsigned(&mut self) -> Result<u64, Error> {
        let value = leb128fmt::decode_uint_slice::<u64, 64>(self.bytes, &mut self.position);
        value.map_err(|_| self.malformed("a number is cut short or too long"))
    }

    pub fn signed(&mut self) -> Result<i64, Error> {
        let value = leb128fmt::decode_sint_slice::<i64, 64>(self.bytes, &mut self.position);
        value.map_err(|_| self.malformed("a number is cut short or too long"))
    }

    pub fn narrow<T: TryFrom<U>, U>(&self, value: U) -> Result<T, Error> {
        T::try_from(value).map_err(|_| self.malformed("a number is out of range"))
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        let value = self.unsigned()?;
        self.narrow(value)
    }

    pub fn flag(&mut self) -> Result<bool, Error> {
        self.entry(&[false, true]).copied()
    }

    /// The item that an index names.
    pub fn entry<'t, T>(&mut self, items: &'t [T]) -> Result<&'t T, Error> {
        let index = self.unsigned()?;
        self.entry_at(items, index)
    }

    pub fn entry_at<'t, T>(&self, items: &'t [T], index: u64) -> Result<&'t T, Error> {
        items
            .get(self.narrow::<usize, _>(index)?)
            .ok_or_else(|| self.malformed("an index is out of range"))
    }

    /// The number of items that follow. Each takes a byte or more, so the input bounds it.
    pub fn count(&mut self) -> Result<usize, Error> {
        let count = self.unsigned()?;
        if count > self.rest().len() as u64 {
            return Err(self.malformed("a count is more than the bytes that are left"));
        }
        Ok(count as usize)
    }

    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    pub fn name(&mut self) -> Result<&'a str, Error> {
        let len = self.count()?;
        let name = str::from_utf8(&self.rest()[..len])
            .map_err(|_| self.malformed("a name is not UTF-8"))?;
        self.position += len;
        Ok(name)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let array = self
            .rest()
            .first_chunk()
            .ok_or_else(|| self.malformed("a number is cut short"))?;
        self.position += N;
        Ok(*array)
    }

    /// The `Word` bits of an immediate. The verifier checks that they fit its type.
    pub fn number(&mut self, number: Number) -> Result<u64, Error> {
        Ok(match number {
            Number::F32 => u32::from_le_bytes(self.array()?).into(),
            Number::F64 => u64::from_le_bytes(self.array()?),
            Number::I64 => self.signed()? as u64,
            _ if number.is_signed() => {
                let value = self.signed()?;
                (self.narrow::<i32, _>(value)? as u32).into()
            }
            _ => self.unsigned()?,
        })
    }
}
