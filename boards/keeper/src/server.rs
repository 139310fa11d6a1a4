//! Answering the tool's requests, each connection on a thread of its own.

use std::{
    cell::RefCell,
    io::{self, BufReader, Read},
    os::unix::net::{UnixListener, UnixStream},
    path::PathBuf,
    sync::{Arc, MutexGuard, atomic::Ordering::Relaxed},
    thread,
    time::Duration,
};

use serde::Serialize;

use crate::{
    daemon::Shared,
    disk::{self, Disk, Real},
    firmware,
    keeper::EDITED_MEANWHILE,
    protocol::{self, Content, Envelope, Greeting, RELEASE, RENEW, Request, Update, VERSION},
    records, renewal,
};

const MAX_CONNECTIONS: usize = 32;
/// An upload that stalls must not shut out the next for ever.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
/// For the manifest, the rank and the folders.
const SPARE_BYTES: u64 = 256 << 10;
const RECORDS_PER_LINE: usize = 500;

pub(crate) fn serve(listener: &UnixListener, shared: &Arc<Shared>) {
    for stream in listener.incoming() {
        match stream {
            Ok(stream) if Arc::strong_count(shared) < MAX_CONNECTIONS => {
                let shared = shared.clone();
                drop(thread::Builder::new().spawn(move || converse(&stream, &shared)));
            }
            _ => thread::sleep(Duration::from_millis(100)),
        }
    }
}

fn converse(mut stream: &UnixStream, shared: &Shared) -> io::Result<()> {
    stream.set_read_timeout(Some(LONGEST_SILENCE))?;
    stream.set_write_timeout(Some(LONGEST_SILENCE))?;
    let greeting = Greeting { lenslet_keeper: VERSION, release: RELEASE.into(), renewed: renewal::checksum() };
    protocol::send(&mut stream, &greeting)?;
    let mut connection = Connection { reader: BufReader::new(stream), shared };
    loop {
        let Envelope { version, request } = protocol::receive::<Envelope<serde_json::Value>>(&mut connection.reader)?;
        match (serde_json::from_value(request), protocol::check_version(version)) {
            (Ok(request @ Request::Renew(_)), _) | (Ok(request), Ok(())) => connection.answer(request)?,
            (_, Err(newer)) => return connection.reply::<()>(Err(format!("the tool's request: {newer}"))),
            _ => return connection.reply::<()>(Err(format!("this keeper is older than the tool; {RENEW}"))),
        }
    }
}

struct Connection<'a> {
    reader: BufReader<&'a UnixStream>,
    shared: &'a Shared,
}

impl<'a> Connection<'a> {
    fn answer(&mut self, request: Request) -> io::Result<()> {
        let (shared, out) = (self.shared, self.shared.store.root.join("out"));
        // No lock is held while a reply is sent, so that a slow reader holds up nothing.
        match request {
            Request::Status => {
                let status = shared.keeper().status(shared.now());
                self.reply(Ok(status))
            }
            Request::Settings => {
                let settings = shared.keeper().settings();
                self.reply(Ok(settings))
            }
            Request::Deploy(update) => {
                let outcome = self.deploy(*update);
                self.reply(outcome)
            }
            Request::Rollback => {
                let outcome = self.exclusively().and_then(|_alone| shared.keeper().roll_back(shared.now()));
                self.reply(outcome)
            }
            Request::Logs { lines, follow } => self.logs(lines, follow),
            Request::List => {
                let mut batch = Vec::new();
                records::list(&out, "", &mut |record| {
                    batch.push(record);
                    if batch.len() < RECORDS_PER_LINE { Ok(()) } else { self.reply(Ok(std::mem::take(&mut batch))) }
                })?;
                if !batch.is_empty() {
                    self.reply(Ok(&batch))?;
                }
                self.reply(Ok(&batch[..0]))
            }
            Request::Read { path, have } => match records::open(&out, &path, &have) {
                Ok(Some((rest, file))) => {
                    self.reply(Ok(rest))?;
                    // If it has shrunk meanwhile, only hanging up can say so.
                    let sent = io::copy(&mut file.take(rest.bytes), self.reader.get_mut())?;
                    if sent == rest.bytes { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
                }
                Ok(None) => self.reply(Ok(())),
                Err(error) => self.reply::<()>(Err(format!("cannot read {path}: {error}"))),
            },
            Request::Renew(content) => self.renew(&content),
        }
    }

    fn reply<T: Serialize>(&self, answer: Result<T, String>) -> io::Result<()> {
        protocol::send(&mut &**self.reader.get_ref(), &answer)
    }

    fn exclusively(&self) -> Result<MutexGuard<'a, ()>, String> {
        let alone = self.shared.changing.try_lock().ok();
        let is_free = |_: &_| !self.shared.keeper().is_trying() && !self.shared.is_renewed.load(Relaxed);
        alone.filter(is_free).ok_or_else(|| "another deploy is under way on this box; wait for its end".into())
    }

    fn deploy(&mut self, update: Update) -> Result<(), String> {
        let (_alone, Shared { store, .. }, files) = (self.exclusively()?, self.shared, &update.manifest.files);
        if self.shared.keeper().settings() != update.replaces {
            return Err(EDITED_MEANWHILE.into());
        }
        let needed = files.values().fold(SPARE_BYTES, |sum, content| sum.saturating_add(content.bytes));
        if let Some(free) = disk::free_bytes(&store.root).filter(|free| *free < needed) {
            let (needed, free, out) = (needed as f64 / 1e6, free as f64 / 1e6, store.root.join("out"));
            return Err(format!(
                "the update needs {needed:.1} MB, and the box has {free:.1} MB free; fetch its records, and remove some from {}",
                out.display()
            ));
        }

        let slots = self.shared.keeper().slots();
        let at_hand = |path: &String| -> Option<(String, PathBuf)> {
            let mut copies = slots.iter().filter(|slot| slot.manifest.files.get(path) == Some(&files[path]));
            let sound = copies.find(|slot| Real.holds(&slot.folder.join(path), &files[path]))?;
            Some((path.clone(), sound.folder.join(path)))
        };
        let copies: std::collections::BTreeMap<_, _> = files.keys().filter_map(at_hand).collect();
        let wanted: Vec<_> = files.keys().filter(|path| !copies.contains_key(*path)).collect();
        self.reply(Ok(&wanted)).map_err(|error| error.to_string())?;

        let coming = wanted.iter().fold(0, |sum: u64, path| sum.saturating_add(files[*path].bytes));
        let upload = RefCell::new((&mut self.reader).take(coming));
        let staged = store.stage(&update.manifest, |path| match copies.get(path) {
            Some(copy) => Real.open(copy),
            None => Ok(Box::new(Lent(&upload).take(files[path].bytes))),
        });
        // The tool hears of a failure only once it has sent everything.
        drop(io::copy(&mut Lent(&upload), &mut io::sink()));
        let slot = staged.map_err(|error| format!("the box cannot store the update: {error}"))?;
        firmware::check(store, &slot, slots.first()).inspect_err(|_| drop(Real.remove(&slot.folder)))?;
        self.shared.keeper().begin_trial(slot, update, self.shared.now());
        Ok(())
    }

    fn renew(&mut self, content: &Content) -> io::Result<()> {
        let alone = self.exclusively();
        let mut upload = (&mut self.reader).take(content.bytes);
        let installed = alone.as_ref().map_err(String::clone).and_then(|_| {
            let installed = renewal::install(&self.shared.store.root, &mut upload, content);
            installed.map_err(|error| format!("the box cannot take the new keeper: {error}"))
        });
        io::copy(&mut upload, &mut io::sink())?;
        let replied = self.reply(installed.clone());
        self.shared.is_renewed.fetch_or(installed.is_ok(), Relaxed);
        replied
    }

    fn logs(&self, lines: usize, follow: bool) -> io::Result<()> {
        let (latest, mut count) = self.shared.log.since(0, lines);
        self.reply(Ok(latest))?;
        // An empty list now and then finds out whether the reader is still there.
        for round in (0..25).cycle().take_while(|_| follow) {
            thread::sleep(Duration::from_millis(200));
            let fresh;
            (fresh, count) = self.shared.log.since(count, usize::MAX);
            if round == 0 || !fresh.is_empty() {
                self.reply(Ok(fresh))?;
            }
        }
        Ok(())
    }
}

/// A reader that several take turns at.
struct Lent<'a, R>(&'a RefCell<R>);

impl<R: Read> Read for Lent<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}
