//! As much of HTTP/1.1 as the console needs, on `httparse`.

mod request;
mod response;
mod seats;

use std::{
    io::{self, Read},
    net::{Shutdown, TcpListener, TcpStream},
    sync::Arc,
    thread,
    time::Duration,
};

use self::seats::Seats;
pub(crate) use self::{
    request::Request,
    response::{Body, Response},
};
use crate::limits;

const STACK_BYTES: usize = 512 << 10;

pub(crate) type Handler = dyn Fn(&Request) -> Response + Send + Sync;

/// Gives each client a thread, for ever.
pub(crate) fn serve(listener: &TcpListener, handler: Arc<Handler>) {
    let seats = Seats::default();
    loop {
        let Ok((socket, peer)) = listener.accept() else {
            // Descriptors may have run out.
            thread::sleep(Duration::from_millis(100));
            continue;
        };
        let Some(seat) = seats.take(peer.ip()) else {
            let full = Response::error(503, "the console has too many clients; close some, and try again");
            drop(socket.set_nonblocking(true).and_then(|()| full.send(&socket, false, false)));
            continue;
        };
        let handler = handler.clone();
        drop(thread::Builder::new().name("client".into()).stack_size(STACK_BYTES).spawn(move || {
            // Elsewhere this would slow the whole process.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(10);
            drop((converse(&socket, &*handler), seat));
        }));
    }
}

fn converse(socket: &TcpStream, handler: &Handler) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut received = Vec::new();
    loop {
        match Request::read(socket, &mut received)? {
            Ok(request) => {
                let keep_open = request.keeps_open();
                if !handler(&request).send(socket, request.method == "HEAD", keep_open)? {
                    return Ok(());
                }
            }
            Err(refusal) => return refusal.send(socket, false, false).and_then(|_| linger(socket)),
        }
    }
}

/// Closing with unread data resets the connection, and the client would never see the answer.
fn linger(mut socket: &TcpStream) -> io::Result<()> {
    socket.shutdown(Shutdown::Write)?;
    socket.set_read_timeout(Some(Duration::from_millis(50)))?;
    for _ in 0..4 * limits::BODY_BYTES / limits::PART_BYTES {
        if socket.read(&mut [0; limits::PART_BYTES])? == 0 {
            break;
        }
    }
    Ok(())
}
