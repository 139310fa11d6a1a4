use std::{fs, path::Path};

use proptest::prelude::*;
use tempfile::TempDir;

use super::*;

const MEMORY: Limits = Limits { messages: 20, bytes: 1 << 20 };

fn open(folder: &Path, quota_bytes: u64, floor_bytes: u64) -> Spool {
    Spool::open(MEMORY, Some(Disk { folder: folder.join("spool"), quota_bytes, floor_bytes }))
}

fn message(number: u64) -> Vec<u8> {
    format!("{number:040}").into()
}

fn numbers(batch: &Batch) -> impl Iterator<Item = u64> {
    batch.messages.iter().map(|message| str::from_utf8(message).unwrap().parse().unwrap())
}

/// What it sends until it is empty, and how many it reports as dropped.
fn drain(spool: &mut Spool) -> (Vec<u64>, u64) {
    let (mut sent, mut lost) = (Vec::new(), 0);
    while !spool.is_empty() {
        let batch = spool.batch().unwrap();
        sent.extend(numbers(&batch));
        lost += batch.loss.map_or(0, |loss| loss.count);
        spool.confirm(&batch);
    }
    (sent, lost)
}

fn files(folder: &Path) -> Vec<std::path::PathBuf> {
    fs::read_dir(folder.join("spool")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn nothing_is_written_until_something_happens_and_nothing_stays_once_it_is_sent() {
    let folder = TempDir::new().unwrap();
    let mut spool = open(folder.path(), 1 << 20, 0);
    let idle = spool.batch().unwrap();
    spool.confirm(&idle);
    assert_eq!((spool.close(), fs::read_dir(folder.path()).unwrap().count()), ((0, 0), 0));
    (0..200).for_each(|number| assert_eq!(spool.push(message(number), true), 0));
    assert_eq!((drain(&mut spool), files(folder.path())), (((0..200).collect(), 0), vec![]));
}

#[test]
fn a_power_cut_at_any_byte_costs_only_the_torn_record_which_is_reported() {
    let folder = TempDir::new().unwrap();
    let mut spool = open(folder.path(), 1 << 20, 0);
    (0..3).for_each(|number| _ = spool.push(message(number), true));
    let (path, record_bytes) = (files(folder.path()).remove(0), RECORD_HEAD_BYTES + message(0).len());
    let whole = fs::read(&path).unwrap();
    for (length, zeros) in (0..whole.len()).flat_map(|length| [(length, 0), (length, 99)]) {
        fs::write(&path, [&whole[..length], &vec![0; zeros]].concat()).unwrap();
        let mut spool = open(folder.path(), 1 << 20, 0);
        spool.push(message(9), true);
        let kept = length.saturating_sub(START.len()) / record_bytes;
        let is_clean = zeros == 0 && kept > 0 && length == START.len() + kept * record_bytes;
        assert_eq!(drain(&mut spool), ((0..kept as u64).chain([9]).collect(), u64::from(!is_clean)), "{length}");
    }

    let mut flipped = whole.clone();
    flipped[START.len() + record_bytes + 30] ^= 1;
    fs::write(&path, flipped).unwrap();
    assert_eq!(drain(&mut open(folder.path(), 1 << 20, 0)), (vec![0, 2], 1));
}

#[test]
fn a_newer_segment_is_left_alone_while_the_spool_works_and_overflows() {
    let folder = TempDir::new().unwrap();
    let newer = folder.path().join("spool/000000000000.events");
    fs::create_dir(folder.path().join("spool")).unwrap();
    fs::write(&newer, b"LLSPOOL\x02").unwrap();
    let mut spool = open(folder.path(), 2000, 0);
    (0..100).for_each(|number| _ = spool.push(message(number), true));
    let (sent, lost) = drain(&mut spool);
    assert!(lost > 0 && sent == Vec::from_iter(lost..100));
    assert_eq!((fs::read(&newer).unwrap(), files(folder.path())), (b"LLSPOOL\x02".into(), vec![newer]));
}

#[test]
fn below_the_floor_it_does_not_grow_but_keeps_the_newest() {
    let folder = TempDir::new().unwrap();
    let mut spool = open(folder.path(), 8000, 0);
    (0..100).for_each(|number| _ = spool.push(message(number), true));
    let size = || files(folder.path()).iter().map(|file| file.metadata().unwrap().len()).sum::<u64>();
    let (before, mut spool) = (size(), open(folder.path(), 1 << 20, u64::MAX));
    (100..400).for_each(|number| _ = spool.push(message(number), true));
    assert!((before / 2..before + 100).contains(&size()), "{} of {before}", size());
    let (sent, lost) = drain(&mut spool);
    assert_eq!(sent, Vec::from_iter(lost..400));
}

#[test]
fn a_disk_that_takes_no_more_keeps_what_it_has() {
    let folder = TempDir::new().unwrap();
    let mut spool = open(folder.path(), 1 << 20, 0);
    (0..10).for_each(|number| _ = spool.push(message(number), true));
    let mut spool = open(folder.path(), 1 << 20, 0);
    // The names of its next segments are taken.
    (1..200).for_each(|number| fs::create_dir(folder.path().join(format!("spool/{number:012}.events"))).unwrap());
    let on_its_way = spool.batch().unwrap();
    assert_eq!((10..60).map(|number| spool.push(message(number), true)).sum::<u64>(), 30);
    assert!(numbers(&spool.batch().unwrap()).eq(0..10));
    spool.confirm(&on_its_way);
    assert_eq!(drain(&mut spool), ((40..60).collect(), 30));
}

#[test]
fn a_segment_that_cannot_be_read_for_a_while_is_kept() {
    let folder = TempDir::new().unwrap();
    let mut spool = open(folder.path(), 1 << 20, 0);
    (0..3).for_each(|number| _ = spool.push(message(number), true));
    let (path, aside) = (files(folder.path()).remove(0), folder.path().join("aside"));
    fs::rename(&path, &aside).and_then(|()| fs::create_dir(&path)).unwrap();
    assert!(spool.batch().is_err());
    assert!(open(folder.path(), 1 << 20, 0).is_empty());
    fs::remove_dir(&path).and_then(|()| fs::rename(&aside, &path)).unwrap();
    assert_eq!(drain(&mut spool), (vec![0, 1, 2], 0));
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Push(u8),
    Send,
    Confirm,
    PowerCut,
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_message_is_sent_in_order_or_reported(
        steps in prop::collection::vec(
            prop_oneof![3 => (1..30u8).prop_map(Step::Push), 2 => Just(Step::Send), 2 => Just(Step::Confirm), 1 => Just(Step::PowerCut)],
            0..30,
        ),
    ) {
        const QUOTA_BYTES: u64 = 4000;
        let folder = TempDir::new().unwrap();
        let (mut spool, mut on_its_way) = (open(folder.path(), QUOTA_BYTES, 0), None);
        let (mut made, mut sent, mut lost) = (0, Vec::new(), 0);
        for step in steps {
            match step {
                Step::Push(count) => for _ in 0..count {
                    spool.push(message(made), true);
                    made += 1;
                },
                Step::Send => on_its_way = Some(spool.batch().unwrap()),
                Step::Confirm => if let Some(batch) = on_its_way.take() {
                    sent.extend(numbers(&batch));
                    lost += batch.loss.map_or(0, |loss| loss.count);
                    spool.confirm(&batch);
                },
                Step::PowerCut => (spool, on_its_way) = (open(folder.path(), QUOTA_BYTES, 0), None),
            }
            prop_assert!(spool.folder.as_ref().unwrap().bytes <= QUOTA_BYTES);
        }
        let (rest, more_lost) = drain(&mut spool);
        sent.extend(rest);
        let mut seen = std::collections::HashSet::new();
        sent.retain(|&number| seen.insert(number));
        prop_assert!(sent.is_sorted() && sent.last().copied() == made.checked_sub(1));
        prop_assert!(sent.len() as u64 + lost + more_lost >= made);
        prop_assert!(lost + more_lost == 0 || made * 56 > QUOTA_BYTES * 7 / 8);
    }
}
