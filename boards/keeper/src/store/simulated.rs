//! A disk that fails at a chosen operation, and forgets what was not synced when its power is cut.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    io::{self, ErrorKind, Read},
    path::Path,
};

use crate::disk::Disk;

#[derive(Clone, Default)]
struct Version {
    bytes: Vec<u8>,
    names: BTreeMap<String, usize>,
}

#[derive(Clone, Default)]
struct Node {
    seen: Version,
    synced: Version,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    /// This operation and all later ones fail.
    Cut,
    /// From this operation on, only what needs room fails.
    Full,
}

#[derive(Clone)]
pub(super) struct Simulated {
    /// The root folder is the first.
    nodes: RefCell<Vec<Node>>,
    /// How many more changes succeed, and what happens then.
    fault: RefCell<Option<(usize, Fault)>>,
}

impl Simulated {
    pub(super) fn new() -> Self {
        Self { nodes: vec![Node::default()].into(), fault: None.into() }
    }

    pub(super) fn fail_after(&self, changes: usize, fault: Fault) {
        self.fault.replace(Some((changes, fault)));
    }

    pub(super) fn has_failed(&self) -> bool {
        matches!(*self.fault.borrow(), Some((0, _)))
    }

    /// The disk at the next boot. Each name that was not synced is old or new by chance, and such bytes may be torn.
    pub(super) fn rebooted(&self, random: &mut fastrand::Rng) -> Self {
        let mut survivor = |Node { seen, synced }: &Node| {
            let mut kept = synced.clone();
            if seen.bytes != synced.bytes && random.bool() {
                kept.bytes = seen.bytes[..random.usize(..=seen.bytes.len())].into();
            }
            // A rename is whole or not at all, so names are chosen by the node that they lead to.
            let mut changed: Vec<_> = seen.names.values().chain(synced.names.values()).copied().collect();
            changed.sort_unstable();
            changed.dedup();
            for node in changed.into_iter().filter(|_| random.bool()) {
                let is_replaced = |name: &String| seen.names.get(name).is_some_and(|other| *other != node);
                kept.names.retain(|name, own| *own != node || is_replaced(name));
                kept.names
                    .extend(seen.names.iter().filter(|(_, own)| **own == node).map(|(name, _)| (name.clone(), node)));
            }
            Node { seen: kept.clone(), synced: kept }
        };
        Self { nodes: self.nodes.borrow().iter().map(&mut survivor).collect::<Vec<_>>().into(), fault: None.into() }
    }

    fn change(&self, needs_room: bool) -> io::Result<()> {
        match &mut *self.fault.borrow_mut() {
            Some((0, Fault::Cut)) => return Err(io::Error::other("the power is cut")),
            Some((0, Fault::Full)) if needs_room => return Err(ErrorKind::StorageFull.into()),
            Some((left, _)) => *left = left.saturating_sub(1),
            None => {}
        }
        Ok(())
    }

    fn find(&self, path: &Path) -> io::Result<usize> {
        let nodes = self.nodes.borrow();
        let step = |folder: usize, name: &std::ffi::OsStr| nodes[folder].seen.names.get(name.to_str()?).copied();
        path.iter().skip(1).try_fold(0, step).ok_or(ErrorKind::NotFound.into())
    }

    /// Makes `path` lead to `node`, or to nothing.
    fn link(&self, path: &Path, node: Option<usize>) -> io::Result<()> {
        let (folder, name) = (self.find(path.parent().unwrap())?, path.file_name().unwrap().to_str().unwrap());
        let names = &mut self.nodes.borrow_mut()[folder].seen.names;
        names.remove(name);
        names.extend(node.map(|node| (name.into(), node)));
        Ok(())
    }

    fn create(&self, path: &Path) -> io::Result<usize> {
        self.change(true)?;
        let node = self.nodes.borrow().len();
        self.nodes.borrow_mut().push(Node::default());
        self.link(path, Some(node)).map(|()| node)
    }
}

impl Disk for Simulated {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(io::Cursor::new(self.nodes.borrow()[self.find(path)?].seen.bytes.clone())))
    }

    fn write(&self, path: &Path, bytes: &mut dyn Read, _: bool) -> io::Result<()> {
        let (node, mut all) = (self.find(path).or_else(|_| self.create(path))?, Vec::new());
        bytes.read_to_end(&mut all)?;
        self.change(true).map(|()| self.nodes.borrow_mut()[node].seen.bytes = all)
    }

    fn sync(&self, path: &Path) -> io::Result<()> {
        let node = self.change(false).and_then(|()| self.find(path))?;
        let node = &mut self.nodes.borrow_mut()[node];
        node.synced = node.seen.clone();
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        assert_eq!(from.parent(), to.parent());
        let node = self.change(false).and_then(|()| self.find(from))?;
        self.link(to, Some(node)).and_then(|()| self.link(from, None))
    }

    fn make_folder(&self, path: &Path) -> io::Result<()> {
        self.create(path).map(drop)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.names(path)?.iter().try_for_each(|name| self.remove(&path.join(name)))?;
        self.change(false).and_then(|()| self.link(path, None))
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(self.nodes.borrow()[self.find(folder)?].seen.names.keys().cloned().collect())
    }
}
