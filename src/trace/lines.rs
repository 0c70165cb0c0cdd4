//! Splits a stream into lines of bounded length, however an editor or a shell saved it.

use std::io::{self, BufRead, Chain, Cursor, Read};

use super::{MAX_LINE_BYTES, TraceError};

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    /// What Windows PowerShell's `>` writes.
    Utf16 {
        big_endian: bool,
    },
}

pub(super) struct Lines<R> {
    /// The bytes that were read to find the encoding, then the rest.
    input: Chain<Cursor<Vec<u8>>, R>,
    encoding: Option<Encoding>,
    number: u64,
    /// The last line ended with CR, so an LF that comes next belongs to it.
    after_cr: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: Cursor::new(Vec::new()).chain(input),
            encoding: None,
            number: 0,
            after_cr: false,
        }
    }

    /// The number of the line that was read last, counted from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The next line that is not blank, or `None` at the end of the stream.
    pub fn next(&mut self) -> Result<Option<String>, TraceError> {
        let encoding = match self.encoding {
            Some(encoding) => encoding,
            None => self.find_encoding().map_err(TraceError::io)?,
        };
        loop {
            self.number += 1;
            let (text, end) = match encoding {
                Encoding::Utf8 => self.utf8_line()?,
                Encoding::Utf16 { big_endian } => self.utf16_line(big_endian)?,
            };
            if self.after_cr && text.is_empty() && end == Some(b'\n') {
                self.number -= 1;
            }
            self.after_cr = end == Some(b'\r');
            // Files that were joined end to end have a byte-order mark on later lines too.
            let content = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            if !content.is_empty() {
                return Ok(Some(content.to_owned()));
            } else if end.is_none() {
                return Ok(None);
            }
        }
    }

    fn find_encoding(&mut self) -> io::Result<Encoding> {
        let (head, rest) = self.input.get_mut();
        rest.take(2).read_to_end(head.get_mut())?;
        let encoding = match head.get_ref()[..] {
            [0xff, 0xfe] | [b'{', 0] => Encoding::Utf16 { big_endian: false },
            [0xfe, 0xff] | [0, b'{'] => Encoding::Utf16 { big_endian: true },
            _ => Encoding::Utf8,
        };
        Ok(*self.encoding.insert(encoding))
    }

    /// A line, and the CR or LF that ended it.
    fn utf8_line(&mut self) -> Result<(String, Option<u8>), TraceError> {
        let mut bytes = Vec::new();
        let end = loop {
            let chunk = match self.input.fill_buf() {
                Ok([]) => break None,
                Ok(chunk) => chunk,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(TraceError::io(error)),
            };
            let length =
                chunk.iter().position(|byte| matches!(byte, b'\r' | b'\n')).unwrap_or(chunk.len());
            if bytes.len() + length > MAX_LINE_BYTES {
                return Err(too_long());
            }
            bytes.extend_from_slice(&chunk[..length]);
            let end = chunk.get(length).copied();
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                break end;
            }
        };
        Ok((String::from_utf8(bytes).map_err(|_| not_text())?, end))
    }

    fn utf16_line(&mut self, big_endian: bool) -> Result<(String, Option<u8>), TraceError> {
        let mut units = Vec::new();
        let mut bytes = (&mut self.input).bytes();
        let mut next_byte = || bytes.next().transpose().map_err(TraceError::io);
        let end = loop {
            let Some(first) = next_byte()? else { break None };
            let pair = [first, next_byte()?.ok_or_else(not_text)?];
            match if big_endian { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) } {
                end @ (0x0a | 0x0d) => break Some(end as u8),
                _ if units.len() * 2 >= MAX_LINE_BYTES => return Err(too_long()),
                unit => units.push(unit),
            }
        };
        Ok((String::from_utf16(&units).map_err(|_| not_text())?, end))
    }
}

fn too_long() -> TraceError {
    TraceError::input(format_args!(
        "the line is longer than the limit of {MAX_LINE_BYTES} bytes; write one operation on each line"
    ))
}

fn not_text() -> TraceError {
    TraceError::input(
        "this is not Unicode text; decompress the file if it is packed, or save it as UTF-8",
    )
}
