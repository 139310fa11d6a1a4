//! Any bytes, as a request, as a slot, and as what firmware says.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;

use std::{
    io::{self, Read},
    path::{Component, Path},
    time::Duration,
};

use self::kit::{Folder, Parser, joined, parts, seeds, text};
use crate::{
    disk::Disk,
    firmware::read_environment,
    log::Log,
    protocol::{self, Content, Envelope, Request, VERSION},
    store::Store,
    vitals::Vitals,
};

/// This crate's.
pub const PARSERS: &[Parser] = &[
    ("box/keeper-request", request, requests),
    ("box/keeper-slot", slot, || vec![joined([manifest(), "7 by rollback\n".into()])]),
    ("box/keeper-lines", lines, || {
        seeds([
            "READY=1\nX_LENSLET_FRAMES=a:1,b:4294967295\n\nWATCHDOG=1\nX_LENSLET_FRAMES=a:30,b:9\nX_LENSLET_NOTE=c\n\n1800000000 A = 'b'",
        ])
    }),
];

const ROOT: &str = "/keeper";

/// A disk in memory with one slot, whose manifest and rank are given. It keeps nothing, and checks where it is written.
struct OneSlot([Vec<u8>; 2]);

fn within_root(path: &Path) -> io::Result<()> {
    assert!(path.starts_with(ROOT) && !path.components().any(|part| part == Component::ParentDir), "{path:?}");
    Ok(())
}

impl Disk for OneSlot {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        within_root(path)?;
        Ok(Box::new(io::Cursor::new(self.0[usize::from(path.ends_with("rank"))].clone())))
    }

    fn write(&self, path: &Path, _: &mut dyn Read, _: bool) -> io::Result<()> {
        within_root(path)
    }

    fn sync(&self, path: &Path) -> io::Result<()> {
        within_root(path)
    }

    fn rename(&self, _: &Path, to: &Path) -> io::Result<()> {
        within_root(to)
    }

    fn make_folder(&self, path: &Path) -> io::Result<()> {
        within_root(path)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        within_root(path)
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<String>> {
        (folder == Path::new(ROOT).join("slots")).then(|| vec!["old".into()]).ok_or(io::ErrorKind::NotFound.into())
    }

    fn holds(&self, path: &Path, _: &Content) -> bool {
        within_root(path).is_ok()
    }
}

fn store(files: [&[u8]; 2]) -> Store<OneSlot> {
    Store { disk: OneSlot(files.map(Vec::from)), root: ROOT.into(), factory: None }
}

fn manifest() -> String {
    let paths = ["firmware", "settings.toml", "deployed.toml", "files/a/b.png"];
    let files = paths.map(|path| format!(r#""{path}":{{"bytes":1,"sha256":"0123456789"}}"#)).join(",");
    format!(
        r#"{{"version":{VERSION},"id":"a1","name":"road","wiring":"","waits_for_peers":false,"files":{{{files}}}}}"#
    )
}

/// No request leads out of the keeper's folder.
fn request(mut bytes: &[u8]) -> bool {
    let Ok(Envelope { request, .. }) = protocol::receive(&mut bytes) else { return false };
    match request {
        Request::Deploy(update) => store([&[]; 2]).stage(&update.manifest, |_| Ok(Box::new(io::empty()))).is_ok(),
        Request::Read { path, .. } => {
            protocol::is_plain_path(&path) && within_root(&Path::new(ROOT).join(path)).is_ok()
        }
        _ => true,
    }
}

fn requests() -> Vec<Vec<u8>> {
    let terms = r#""terms":{"steady_s":30,"min_rate":0.5,"excused":["a"]}"#;
    let deploy = format!(r#"{{"deploy":{{"manifest":{},"replaces":null,{terms}}}}}"#, manifest());
    let all =
        [&deploy, r#""status""#, r#"{"logs":{"lines":5,"follow":false}}"#, r#"{"read":{"path":"a/b.csv","have":[]}}"#];
    seeds(all.map(|request| format!("{{\"version\":{VERSION},\"request\":{request}}}\n")))
}

fn slot(bytes: &[u8]) -> bool {
    let store = store(parts(bytes));
    let Some(current) = store.survey().current else { return false };
    store.go_back(&current, None).is_ok() && !current.manifest.title().is_empty()
}

/// As notices with a second between them, as the saved log, and as a slot's environment.
fn lines(bytes: &[u8]) -> bool {
    let mut vitals = Vitals::new(Duration::ZERO, false);
    (1..).zip(text(bytes).split("\n\n")).for_each(|(second, notice)| vitals.hear(Duration::from_secs(second), notice));
    assert!(vitals.sources().values().all(|source| source.per_second.is_finite()));
    let folder = Folder::new();
    let variables = read_environment(&folder.file("last.log", bytes));
    assert!(!variables.iter().any(|(key, value)| key.contains('\0') || value.contains('\0')), "it could not start");
    Log::load(&folder.0);
    vitals.ready.is_some()
}
