//! Messages to and from the editor.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;
use std::{mem, process, thread};

use dapts::{IEvent, IRequest, OutputEvent, OutputEventCategory, Request, Response, event};
use serde_json::{Value, json};

use crate::runtime::Attention;

const MOST_HEADER_BYTES: u64 = 1 << 10;
const MOST_BODY_BYTES: usize = 16 << 20;

/// How long a guest that is waiting for something else has to notice that the editor has gone.
const GRACE: Duration = Duration::from_secs(2);

pub struct Connection {
    requests: Receiver<Request>,
    /// Once it is set, each request gets the attention of a running guest.
    pub attention: Arc<OnceLock<Attention>>,
}

impl Connection {
    pub fn open() -> io::Result<Self> {
        let ((sender, requests), attention) =
            (mpsc::channel(), Arc::<OnceLock<Attention>>::default());
        let shared = Arc::clone(&attention);
        thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            loop {
                let request = read_request(&mut input).unwrap_or_else(|error| {
                    _ = writeln!(
                        io::stderr(),
                        "error: not a request of the Debug Adapter Protocol: {error}"
                    );
                    process::exit(2)
                });
                let is_last = request.as_ref().is_none_or(|it| it.command == "disconnect");
                _ = sender
                    .send(request.unwrap_or_else(|| Request::new(0, "disconnect".into(), ())));
                shared.get().inspect(|attention| attention.demand());
                if is_last {
                    thread::sleep(GRACE);
                    process::exit(0)
                }
            }
        })?;
        Ok(Self {
            requests,
            attention,
        })
    }

    pub fn next(&self) -> Request {
        self.requests
            .recv()
            .expect("the reader ends with the process")
    }

    pub fn waiting(&self) -> Option<Request> {
        self.requests.try_recv().ok()
    }
}

fn read_request(input: &mut impl BufRead) -> io::Result<Option<Request>> {
    let (mut length, mut header) = (None, input.by_ref().take(MOST_HEADER_BYTES).lines());
    loop {
        let Some(line) = header.next().transpose()? else {
            return Ok(None);
        };
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse().ok()
            }
            Some(_) => {}
            None if line.is_empty() && length.is_some() => break,
            None => return Err(io::Error::other("expected `Content-Length`")),
        }
    }
    let length = length.filter(|&length| length <= MOST_BODY_BYTES);
    let mut body = vec![0; length.ok_or_else(|| io::Error::other("it is longer than 16 MiB"))?];
    input.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}

/// If the editor has gone, the reader finds that out too.
fn send(mut message: Value) {
    static SENT: Mutex<u64> = Mutex::new(0);
    let mut sent = SENT.lock().unwrap_or_else(PoisonError::into_inner);
    *sent += 1;
    message["seq"] = (*sent).into();
    let (body, mut output) = (message.to_string(), io::stdout().lock());
    _ = write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())
        .and_then(|()| output.flush());
}

pub fn announce<E: IEvent>(body: E::Body) {
    let mut message = json!(dapts::Event::new(0, E::EVENT.into(), body));
    message["type"] = "event".into();
    send(message);
}

pub fn respond(request: &Request, outcome: Result<Value, String>) {
    let (body, message) = (
        outcome.as_ref().ok().filter(|body| !body.is_null()),
        outcome.as_ref().err(),
    );
    let mut message = json!(Response::new(
        request.seq,
        outcome.is_ok(),
        message.cloned(),
        body
    ));
    (message["type"], message["command"]) = ("response".into(), request.command.clone().into());
    send(message);
}

/// Responds with what `serve` makes of the arguments.
pub fn answer<R: IRequest>(
    request: &Request,
    serve: impl FnOnce(R::Arguments) -> Result<R::Response, String>,
) {
    let arguments =
        serde_json::from_value(request.arguments.clone()).map_err(|error| error.to_string());
    respond(request, arguments.and_then(serve).map(|body| json!(body)));
}

/// Text for the editor's console. Each write is sent at once.
pub struct Output {
    category: OutputEventCategory,
    /// The start of a character whose end has not been written.
    partial: Vec<u8>,
}

impl Output {
    pub(super) fn new(category: OutputEventCategory) -> Self {
        Self {
            category,
            partial: Vec::new(),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut text = mem::take(&mut self.partial);
        text.extend(bytes);
        let last = text
            .utf8_chunks()
            .last()
            .map_or(&[][..], |chunk| chunk.invalid());
        if str::from_utf8(last).is_err_and(|error| error.error_len().is_none()) {
            self.partial = text.split_off(text.len() - last.len());
        }
        if !text.is_empty() {
            announce::<event::Output>(OutputEvent {
                category: Some(self.category.clone()),
                output: String::from_utf8_lossy(&text).into(),
                ..Default::default()
            });
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::read_request;

    #[test]
    fn a_header_can_have_other_fields_and_either_line_end() {
        let body = r#"{"seq":3,"command":"threads"}"#;
        for header in [
            "Content-Length: 29\r\n\r\n",
            "Content-Type: text\ncontent-length:29\n\n",
        ] {
            let input = format!("{header}{body}");
            let mut input = input.as_bytes();
            assert_eq!(
                read_request(&mut input).unwrap().unwrap().command,
                "threads"
            );
            assert!(read_request(&mut input).unwrap().is_none());
        }
    }
}
