//! An open file, with its buffers.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read, Seek, SeekFrom, Write};
use std::process::{Child, ExitStatus};

pub const BUFFER_BYTES: usize = 8 << 10;

pub enum Device {
    File(File),
    Pipe(Child),
    Input,
    Output,
    Errors,
    /// A standard stream that has been redirected. It has nothing to read.
    #[cfg_attr(
        not(feature = "dap"),
        expect(dead_code, reason = "only a debugger does that")
    )]
    Redirected(Box<dyn Write>),
    Closed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Buffering {
    None,
    Line,
    Full,
}

pub struct Stream {
    device: Device,
    can_write: bool,
    pub buffering: Buffering,
    /// What has been read ahead starts at `taken`.
    input: Vec<u8>,
    taken: usize,
    output: Vec<u8>,
}

/// What using a file for what it was not opened for gives.
const WRONG_MODE: io::ErrorKind = io::ErrorKind::Unsupported;

impl Stream {
    pub fn new(device: Device, can_write: bool) -> Self {
        let buffering = match device {
            Device::Errors | Device::Redirected(_) => Buffering::None,
            Device::Output if io::stdout().is_terminal() => Buffering::Line,
            _ => Buffering::Full,
        };
        Self {
            device,
            can_write,
            buffering,
            input: Vec::new(),
            taken: 0,
            output: Vec::new(),
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.device, Device::Closed)
    }

    pub fn is_redirected(&self) -> bool {
        matches!(self.device, Device::Redirected(_))
    }

    pub fn is_standard(&self) -> bool {
        matches!(
            self.device,
            Device::Input | Device::Output | Device::Errors | Device::Redirected(_)
        )
    }

    /// Shows `take` the next bytes, which are none only at the end. It tells how many it has used.
    pub fn read<T>(&mut self, take: impl FnOnce(&[u8]) -> (usize, T)) -> io::Result<T> {
        if let Device::Input = self.device {
            // The process has one buffer for it, which a REPL reads too.
            let mut input = io::stdin().lock();
            let (used, result) = take(input.fill_buf()?);
            input.consume(used);
            return Ok(result);
        } else if self.taken == self.input.len() {
            self.flush()?;
            self.input.resize(BUFFER_BYTES, 0);
            let read = match &mut self.device {
                Device::File(file) => file.read(&mut self.input),
                Device::Pipe(Child {
                    stdout: Some(pipe), ..
                }) => pipe.read(&mut self.input),
                Device::Redirected(_) => Ok(0),
                _ => Err(WRONG_MODE.into()),
            };
            self.input.truncate(*read.as_ref().unwrap_or(&0));
            self.taken = 0;
            read?;
        }
        let (used, result) = take(&self.input[self.taken..]);
        self.taken += used;
        Ok(result)
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.can_write {
            return Err(WRONG_MODE.into());
        } else if self.taken != self.input.len() {
            self.seek(SeekFrom::Current(0))?;
        }
        if self.output.len() + bytes.len() > BUFFER_BYTES {
            self.flush()?;
            if bytes.len() > BUFFER_BYTES {
                return self.device.write(bytes);
            }
        }
        self.output.extend_from_slice(bytes);
        let is_due = self.buffering == Buffering::None
            || self.buffering == Buffering::Line && bytes.contains(&b'\n');
        if is_due { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let outcome = if self.output.is_empty() {
            Ok(())
        } else {
            self.device.write(&self.output)
        };
        self.output.clear();
        outcome
    }

    pub fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.flush()?;
        let Device::File(file) = &mut self.device else {
            return Err(io::ErrorKind::NotSeekable.into());
        };
        let position = file.seek(match target {
            SeekFrom::Current(offset) => {
                SeekFrom::Current(offset.saturating_sub((self.input.len() - self.taken) as i64))
            }
            target => target,
        })?;
        self.taken = self.input.len();
        Ok(position)
    }

    /// Gives the status of a pipe's command.
    pub fn close(&mut self) -> io::Result<Option<ExitStatus>> {
        let flushed = self.flush();
        let Device::Pipe(mut child) = std::mem::replace(&mut self.device, Device::Closed) else {
            return flushed.map(|()| None);
        };
        child.stdout = None;
        child.wait().map(Some)
    }
}

impl Device {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::File(file) => file.write_all(bytes),
            Self::Pipe(Child {
                stdin: Some(pipe), ..
            }) => pipe.write_all(bytes),
            Self::Output => io::stdout()
                .write_all(bytes)
                .and_then(|()| io::stdout().flush()),
            Self::Redirected(writer) => writer.write_all(bytes),
            Self::Errors => io::stderr().write_all(bytes),
            _ => Err(WRONG_MODE.into()),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        _ = self.flush();
    }
}
