//! libFuzzer on the parser that `LENSLET_FUZZ` names. Without that, it lists them.
//!
//! `LENSLET_FUZZ_SEEDS` names a folder for the parser's seeds, and `LENSLET_FUZZ_SECONDS` limits the processor time.

#![no_main]

#[path = "../../xtask/src/fuzz/kit.rs"]
mod kit;

use std::{
    env, fs,
    path::PathBuf,
    process,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use rustix::{
    process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit},
    time::{ClockId, clock_gettime},
};

const PARSERS: [&[kit::Parser]; 11] = [
    lenslet::fuzz::PARSERS,
    lenslet_boards::v4l2::fuzz::PARSERS,
    lenslet_connector::fuzz::PARSERS,
    lenslet_console::fuzz::PARSERS,
    lenslet_init::fuzz::PARSERS,
    lenslet_keeper::fuzz::PARSERS,
    lenslet_link::fuzz::PARSERS,
    lenslet_media::fuzz::PARSERS,
    lenslet_settings::fuzz::PARSERS,
    lenslet_webhook::fuzz::PARSERS,
    xtask::PARSERS,
];
const MAX_MEMORY_BYTES: u64 = 512 << 20;
/// Of processor time, for one input.
const LONGEST_INPUT: Duration = Duration::from_secs(10);

static PARSER: LazyLock<kit::Parser> = LazyLock::new(|| {
    let (all, wanted) = (PARSERS.concat(), env::var("LENSLET_FUZZ").unwrap_or_default());
    all.iter().copied().find(|(name, ..)| *name == wanted).unwrap_or_else(|| {
        all.iter().for_each(|(name, ..)| println!("{name}"));
        process::exit(if wanted.is_empty() { 0 } else { 2 })
    })
});
static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| PARSER.2());
static INPUTS: AtomicU64 = AtomicU64::new(0);

fuzz_target!(init: start(), |bytes: &[u8]| {
    INPUTS.fetch_add(1, Relaxed);
    PARSER.1(bytes);
});

fuzz_mutator!(|room: &mut [u8], length: usize, max_length: usize, chance: u32| {
    if !chance.is_multiple_of(3) {
        return fuzzer_mutate(room, length, max_length);
    }
    let mut bytes = room[..length].to_vec();
    kit::damage(&mut bytes, &SEEDS, chance.into());
    bytes.truncate(max_length);
    room[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
});

fn start() {
    LazyLock::force(&SEEDS);
    if let Some(folder) = env::var_os("LENSLET_FUZZ_SEEDS").map(PathBuf::from) {
        for (number, seed) in SEEDS.iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
    }
    // libFuzzer sees allocations only through a sanitizer, which stable Rust lacks. This makes a large one abort.
    setrlimit(Resource::Data, Rlimit { current: Some(MAX_MEMORY_BYTES), maximum: Some(MAX_MEMORY_BYTES) }).unwrap();
    let seconds = env::var("LENSLET_FUZZ_SECONDS").map(|seconds| Duration::from_secs_f64(seconds.parse().unwrap()));
    thread::spawn(|| watch(seconds.unwrap_or(Duration::MAX)));
}

/// libFuzzer's own limits go by the wall clock, so a busy machine would shorten the run, and make up timeouts.
fn watch(budget: Duration) {
    let (mut input, mut since) = (0, Duration::ZERO);
    loop {
        thread::sleep(Duration::from_millis(100));
        let used = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap();
        if input != INPUTS.load(Relaxed) {
            (input, since) = (INPUTS.load(Relaxed), used);
        }
        assert!(used - since < LONGEST_INPUT, "one input has taken {LONGEST_INPUT:?}");
        // libFuzzer has no handler for this signal before its first input.
        if used >= budget && input > 0 {
            kill_process(getpid(), Signal::USR1).unwrap();
        }
    }
}
