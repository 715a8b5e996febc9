//! An HTTP server on 127.0.0.1. The tests of the `zluda-rt` command include this file too.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Server {
    pub url: String,
    request_lines: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Answers the requests with `responses` in order, and repeats the last response.
    pub fn start(responses: Vec<Vec<u8>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let request_lines = Arc::new(Mutex::new(Vec::new()));
        let server = Self { url, request_lines: request_lines.clone() };
        std::thread::spawn(move || {
            for (index, stream) in listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                request_lines.lock().unwrap().extend(head.into_iter().next());
                // A client may disconnect before it has read the whole response.
                stream.write_all(&responses[index.min(responses.len() - 1)]).ok();
            }
        });
        server
    }

    pub fn get_request_lines(&self) -> Vec<String> {
        self.request_lines.lock().unwrap().clone()
    }
}

pub fn create_response(status: u16, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status} Test\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
    [head.as_bytes(), body].concat()
}
