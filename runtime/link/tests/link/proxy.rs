//! A proxy that delays, throttles, cuts, silences or garbles what passes through it.

use std::{
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

#[derive(Default)]
pub(crate) struct Faults {
    /// Each way.
    pub(crate) delay: Duration,
    /// Each way. What exceeds it queues without limit, as in a bloated router.
    pub(crate) bytes_per_s: Option<f64>,
    /// Whatever comes meanwhile is lost, and its connection carries nothing more.
    pub(crate) silent: AtomicBool,
    /// Flips one bit.
    pub(crate) garble: AtomicBool,
    /// All that has passed.
    pub(crate) seen: Option<Mutex<Vec<u8>>>,
}

pub(crate) struct Proxy {
    pub(crate) address: SocketAddr,
    pub(crate) faults: Arc<Faults>,
    /// `None` once it has stopped.
    sockets: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Proxy {
    pub(crate) fn to(target: SocketAddr, faults: Faults) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let sockets = Arc::new(Mutex::new(Some(Vec::new())));
        let proxy =
            Self { address: listener.local_addr().unwrap(), faults: Arc::new(faults), sockets: sockets.clone() };
        let faults = proxy.faults.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Some(sockets) = &mut *sockets.lock().unwrap() else { return };
                let Ok(far) = TcpStream::connect(target) else { continue };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    to.set_nodelay(true).unwrap();
                    pump(from.try_clone().unwrap(), to.try_clone().unwrap(), faults.clone());
                }
                sockets.extend([near, far]);
            }
        });
        proxy
    }

    pub(crate) fn cut(&self) {
        for socket in self.sockets.lock().unwrap().iter_mut().flat_map(std::mem::take) {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cut();
        *self.sockets.lock().unwrap() = None;
        let _ = TcpStream::connect(self.address);
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, faults: Arc<Faults>) {
    let (queue, queued) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::spawn(move || {
        for (due, bytes) in queued {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let _ = if bytes.is_empty() { to.shutdown(Shutdown::Write) } else { to.write_all(&bytes) };
        }
    });
    thread::spawn(move || {
        let (mut bytes, mut free, mut lost) = (vec![0; 1 << 16], Instant::now(), false);
        loop {
            let read = from.read(&mut bytes).unwrap_or(0);
            lost |= faults.silent.load(SeqCst);
            if read > 0 && faults.garble.swap(false, SeqCst) {
                bytes[read - 1] ^= 1;
            }
            faults.seen.iter().for_each(|seen| seen.lock().unwrap().extend(&bytes[..read]));
            let sending_s = faults.bytes_per_s.map_or(0.0, |rate| read as f64 / rate);
            free = free.max(Instant::now()) + Duration::from_secs_f64(sending_s);
            if !lost {
                queue.send((free + faults.delay, bytes[..read].to_vec())).unwrap();
            }
            if read == 0 {
                return;
            }
        }
    });
}
