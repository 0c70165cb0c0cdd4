//! Splits a stream into lines of bounded length, however an editor or a shell saved it.

use std::io::{self, BufRead, BufReader};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::{MAX_LINE_BYTES, TraceError};

pub(super) struct Lines<R> {
    input: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    number: u64,
    /// The last line ended with CR, so an LF that comes next belongs to it.
    after_cr: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input);
        Self { input: BufReader::new(decoded), number: 0, after_cr: false }
    }

    /// The number of the line that was read last, counted from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The next line that is not blank, or `None` at the end of the stream.
    pub fn next(&mut self) -> Result<Option<String>, TraceError> {
        loop {
            self.number += 1;
            let (text, end) = self.line()?;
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

    /// A line, and the CR or LF that ended it.
    fn line(&mut self) -> Result<(String, Option<u8>), TraceError> {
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
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        Ok((text.ok_or_else(not_text)?, end))
    }
}

fn too_long() -> TraceError {
    TraceError::input(format_args!(
        "the line is longer than the limit of {MAX_LINE_BYTES} bytes; write one operation on each line"
    ))
}

fn not_text() -> TraceError {
    TraceError::input(
        "this is not Unicode text, or is UTF-16 with no byte-order mark; decompress the file if it is packed, or save it as UTF-8",
    )
}
