//! A way to the sshd that can be unplugged.

use std::{
    io,
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

pub(super) struct Cable {
    pub(super) port: u16,
    /// The connections through it, unless it is unplugged.
    open: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Cable {
    /// Its threads end with the process.
    pub(super) fn to(sshd_port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let cable = Self { port: listener.local_addr()?.port(), open: Arc::new(Mutex::new(Some(Vec::new()))) };
        let open = cable.open.clone();
        let join = move |near: TcpStream| -> io::Result<()> {
            let mut open = open.lock().expect("nothing panics with it");
            let Some(open) = open.as_mut() else { return Ok(()) };
            let far = TcpStream::connect((Ipv4Addr::LOCALHOST, sshd_port))?;
            for (mut from, mut to) in [(near.try_clone()?, far.try_clone()?), (far, near.try_clone()?)] {
                to.set_nodelay(true)?;
                thread::spawn(move || drop((io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both))));
            }
            open.push(near);
            Ok(())
        };
        thread::spawn(move || listener.incoming().flatten().for_each(|near| drop(join(near))));
        Ok(cable)
    }

    pub(super) fn plug(&self, is_in: bool) {
        let was = std::mem::replace(&mut *self.open.lock().expect("nothing panics with it"), is_in.then(Vec::new));
        was.iter().flatten().for_each(|connection| drop(connection.shutdown(Shutdown::Both)));
    }
}
