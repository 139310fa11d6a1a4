//! What the operators of one run have in common, though each is opened by itself.

use std::{
    any::Any,
    sync::{Arc, Mutex, Weak, atomic::AtomicBool},
};

use lenslet_core::Run;

use crate::lock;

/// A run is known by its request to stop.
type Entry = (Weak<AtomicBool>, Arc<dyn Any + Send + Sync>);

static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// The one `T` of `run`.
pub fn of_run<T: Default + Send + 'static>(run: &Run) -> Arc<Mutex<T>> {
    let (mut entries, run) = (lock(&ENTRIES), Arc::downgrade(&run.stop.flag()));
    entries.retain(|(run, _)| run.strong_count() > 0);
    let own = entries.iter().filter(|(other, _)| other.ptr_eq(&run));
    let known = own.into_iter().find_map(|(_, shared)| shared.clone().downcast().ok());
    known.unwrap_or_else(|| {
        let shared = Arc::new(Mutex::new(T::default()));
        entries.push((run, shared.clone()));
        shared
    })
}
