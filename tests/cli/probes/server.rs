//! An HTTP server that can be told to misbehave, and that remembers what it was asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// Which connection it came on, counting from 0.
    pub connection: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self
            .headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

pub enum Reply {
    Whole {
        status: u16,
        headers: String,
        body: Vec<u8>,
    },
    /// These bytes, and then the connection closes.
    Raw(&'static str),
    /// Nothing, until the client gives up.
    Hang,
    /// A body that comes a byte at a time and never ends.
    Drip,
    /// The headers at once, and the body so many milliseconds later.
    LateBody(u64),
}

pub fn reply(status: u16, body: impl Into<Vec<u8>>) -> Reply {
    Reply::Whole {
        status,
        headers: String::new(),
        body: body.into(),
    }
}

impl Reply {
    pub fn with(mut self, name: &str, value: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            *headers += &format!("{name}: {value}\r\n");
        }
        self
    }

    pub fn after(self, milliseconds: u64) -> Self {
        thread::sleep(Duration::from_millis(milliseconds));
        self
    }
}

/// A port that refuses connections until it is served, and that no other test can take meanwhile.
pub struct Port(tokio::net::TcpSocket);

impl Port {
    pub fn reserve() -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.0.local_addr().unwrap())
    }

    pub fn serve(
        self,
        tls: Option<Arc<ServerConfig>>,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Server {
        let listener = self.listen();
        let server = Server {
            scheme: if tls.is_some() { "https" } else { "http" },
            address: listener.local_addr().unwrap(),
            requests: Arc::default(),
        };
        let requests = server.requests.clone();
        let answer = Arc::new(move |request: Request| {
            requests.lock().unwrap().push(request.clone());
            handler(&request)
        });
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let (answer, tls) = (answer.clone(), tls.clone());
                thread::spawn(move || accept(stream, tls, number, &*answer));
            }
        });
        server
    }

    fn listen(self) -> TcpListener {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_io()
            .build()
            .unwrap();
        let _entered = runtime.enter();
        let listener = self.0.listen(1024).unwrap().into_std().unwrap();
        listener.set_nonblocking(false).unwrap();
        listener
    }
}

pub struct Server {
    scheme: &'static str,
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Port::reserve().serve(None, handler)
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}://{}{path}", self.scheme, self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn accept(
    stream: TcpStream,
    tls: Option<Arc<ServerConfig>>,
    number: usize,
    answer: &dyn Fn(Request) -> Reply,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    match tls {
        Some(config) => converse(
            StreamOwned::new(ServerConnection::new(config).unwrap(), stream),
            number,
            answer,
        ),
        None => converse(stream, number, answer),
    }
}

/// Keeps the connection open, so that a client which reuses one is found out.
fn converse(
    stream: impl Read + Write,
    number: usize,
    answer: &dyn Fn(Request) -> Reply,
) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    while let Some(request) = read_request(&mut reader, number)? {
        let wants_body = request.method != "HEAD";
        let stream = reader.get_mut();
        match answer(request) {
            Reply::Whole {
                status,
                headers,
                body,
            } => {
                let head = format!(
                    "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n{headers}\r\n",
                    body.len()
                );
                stream
                    .write_all(&[head.as_bytes(), if wants_body { &body } else { &[] }].concat())?;
                stream.flush()?;
            }
            Reply::Raw(text) => return stream.write_all(text.as_bytes()),
            Reply::Hang => return stream.read_to_end(&mut Vec::new()).map(drop),
            Reply::LateBody(milliseconds) => {
                stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n")?;
                thread::sleep(Duration::from_millis(milliseconds));
                stream.write_all(b".")?;
            }
            Reply::Drip => {
                stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")?;
                loop {
                    stream.write_all(b".")?;
                    thread::sleep(Duration::from_millis(50));
                }
            }
        }
    }
    Ok(())
}

fn read_request(reader: &mut impl BufRead, connection: usize) -> io::Result<Option<Request>> {
    // Anything but a method, such as a TLS greeting, ends the connection.
    if !reader
        .fill_buf()?
        .first()
        .is_some_and(u8::is_ascii_uppercase)
    {
        return Ok(None);
    }
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let mut start = head[0].split(' ').map(str::to_owned);
    let headers = head[1..].iter().filter_map(|line| line.split_once(':'));
    let mut request = Request {
        method: start.next().unwrap_or_default(),
        target: start.next().unwrap_or_default(),
        headers: headers
            .map(|(name, value)| (name.into(), value.trim().into()))
            .collect(),
        body: String::new(),
        connection,
    };
    let length = request
        .header("content-length")
        .map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut request.body)?;
    Ok(Some(request))
}
