//! Every interleaving of the cell, the doorbell and the pool, from the same source files that the lanes use.

extern crate alloc;

mod primitives {
    pub(crate) use loom::{
        cell::UnsafeCell,
        sync::{
            Arc,
            atomic::{AtomicU32, Ordering, fence},
        },
    };
}

#[path = "../src/sync/cell.rs"]
mod cell;
#[path = "../src/sync/counted.rs"]
#[expect(unreachable_pub, reason = "the library's hidden methods name it")]
mod counted;
#[path = "../src/sync/doorbell.rs"]
#[expect(unreachable_pub, reason = "the library exports `Parker`")]
mod doorbell;
#[path = "../src/sync/pool.rs"]
mod pool;

use std::time::Duration;

use counted::Counted;
use doorbell::{Doorbell, Parker};
use loom::{
    sync::{Condvar, Mutex},
    thread,
};
use pool::Pool;
use primitives::{Arc, AtomicU32, Ordering, UnsafeCell};

#[test]
fn each_value_of_a_cell_is_taken_or_handed_back_and_the_last_arrives() {
    loom::model(|| {
        let (mut writer, mut reader) = cell::new();
        let writing = thread::spawn(move || {
            assert!(!writer.is_abandoned());
            (1..=3).filter_map(|value| writer.put(value)).collect::<Vec<_>>()
        });
        let mut taken = Vec::from_iter(reader.take());
        while !reader.is_abandoned() {
            thread::yield_now();
        }
        taken.extend(reader.take());

        assert_eq!(taken.last(), Some(&3));
        taken.extend(writing.join().unwrap());
        taken.sort_unstable();
        assert_eq!(taken, [1, 2, 3]);
    });
}

#[derive(Default)]
struct Token(Mutex<bool>, Condvar);

impl Parker for Token {
    fn attach(&self) {}

    fn park(&self, _: Option<Duration>) {
        let mut token = self.0.lock().unwrap();
        while !std::mem::take(&mut *token) {
            token = self.1.wait(token).unwrap();
        }
    }

    fn unpark(&self) {
        *self.0.lock().unwrap() = true;
        self.1.notify_one();
    }
}

/// A lost ring would leave the waiter asleep, which loom reports as a deadlock.
#[test]
fn no_ring_of_a_doorbell_is_lost() {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(|| {
        let shared = Arc::new((Doorbell::new(Box::new(Token::default())), AtomicU32::new(0)));
        let ringers = [1, 2].map(|bit| {
            let shared = shared.clone();
            thread::spawn(move || {
                shared.1.fetch_or(bit, Ordering::Relaxed);
                shared.0.ring();
            })
        });
        shared.0.attach();
        while shared.1.fetch_or(0, Ordering::Relaxed) != 3 {
            shared.0.wait(None);
        }
        for ringer in ringers {
            ringer.join().unwrap();
        }
    });
}

struct Slot(UnsafeCell<u32>);

// SAFETY: that the pool keeps writers from readers is what loom checks here.
unsafe impl Sync for Slot {}

/// Three slots is what a plan gives a stream with one latest edge.
#[test]
fn a_pool_behind_a_cell_never_runs_dry_nor_rewrites_what_is_read() {
    loom::model(|| {
        let mut pool = Pool::new((0..3).map(|_| Counted::new(Arc::new(Slot(UnsafeCell::new(0))))).collect());
        let (mut writer, mut reader) = cell::new::<(u32, Counted<Slot>)>();
        let reading = thread::spawn(move || {
            let mut held = None;
            for _ in 0..2 {
                if reader.is_fresh() {
                    drop(held.take());
                    held = reader.take();
                }
                if let Some((number, slot)) = &held {
                    // SAFETY: loom fails the test if a write overlaps this read.
                    assert_eq!(slot.0.with(|value| unsafe { *value }), *number);
                }
            }
        });
        for number in 1..=4 {
            // SAFETY: likewise.
            pool.claim().expect("a free slot").0.with_mut(|value| unsafe { *value = number });
            writer.put((number, pool.share()));
        }
        reading.join().unwrap();
        drop(writer);
        assert_eq!((pool.free().count(), pool.in_use()), (3, 0));
    });
}
