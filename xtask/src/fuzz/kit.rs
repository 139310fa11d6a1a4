//! What the `fuzz` module of every crate includes, and the fuzzer too. So it uses nothing but the standard library.

// Each of them uses only a part.
#![allow(dead_code)]

use std::{
    borrow::Cow,
    env, fs,
    hash::{DefaultHasher, Hasher},
    io::ErrorKind,
    path::PathBuf,
    process,
};

/// Its name, as `TARGET/PARSER`; what feeds it any bytes, and tells whether it took them; and inputs that it takes.
///
/// Feeding panics if the parser misbehaves. It opens no socket, runs no program, and touches no file but a [`Folder`]'s.
pub(crate) type Parser = (&'static str, fn(&[u8]) -> bool, fn() -> Vec<Vec<u8>>);

/// Between the [`parts`] of an input.
const BREAK: u8 = 0x0c;
const AWKWARD_NUMBERS: &str = "0 1 -1 2 0.5 255 256 65535 65536 2147483648 4294967295 4294967296 9223372036854775807 \
                               -9223372036854775808 18446744073709551615 1e-40 1e11 3e38 1e308 -1e308 nan inf";

pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

pub(crate) fn seeds<T: Into<Vec<u8>>>(all: impl IntoIterator<Item = T>) -> Vec<Vec<u8>> {
    all.into_iter().map(Into::into).collect()
}

/// An input that stands for several files. Those that it lacks are empty, and only the last may be binary.
pub(crate) fn parts<const N: usize>(bytes: &[u8]) -> [&[u8]; N] {
    let mut parts = bytes.splitn(N, |&byte| byte == BREAK);
    [(); N].map(|()| parts.next().unwrap_or_default())
}

/// The input that has these [`parts`].
pub(crate) fn joined<T: Into<Vec<u8>>>(parts: impl IntoIterator<Item = T>) -> Vec<u8> {
    seeds(parts).join(&BREAK)
}

/// A new temporary folder, which goes with it.
pub(crate) struct Folder(pub(crate) PathBuf);

impl Folder {
    pub(crate) fn new() -> Self {
        let paths = (0..).map(|number| env::temp_dir().join(format!("lenslet-fuzz-{}-{number}", process::id())));
        let mut made = paths.map(|path| fs::create_dir(&path).map(|()| Self(path)));
        made.find(|made| !made.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)).unwrap().unwrap()
    }

    pub(crate) fn file(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.0.join(name);
        fs::write(&path, bytes).unwrap();
        path
    }

    /// As a flag gives it.
    pub(crate) fn flag(&self) -> Option<String> {
        self.0.to_str().map(String::from)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        drop(fs::remove_dir_all(&self.0));
    }
}

/// Makes one change, which `chance` picks. Most keep text well-formed, which changes to single bytes seldom do.
pub(crate) fn damage(bytes: &mut Vec<u8>, seeds: &[Vec<u8>], chance: u64) {
    let mut dice = DefaultHasher::new();
    let mut below = |limit: usize| {
        dice.write_u64(chance);
        dice.finish() as usize % limit.max(1)
    };
    let (place, donor) = (below(bytes.len()), &seeds[below(seeds.len())]);
    let run = |bytes: &[u8], place: usize, belongs: fn(&u8) -> bool| {
        let start = place + bytes[place..].iter().position(belongs).unwrap_or(0);
        let length = |rest: &mut dyn Iterator<Item = &u8>| rest.take_while(|byte| belongs(byte)).count();
        start - length(&mut bytes[..start].iter().rev())..start + length(&mut bytes[start..].iter())
    };
    let is_word: fn(&u8) -> bool = |byte| byte.is_ascii_alphanumeric() || *byte == b'_';
    let is_line: fn(&u8) -> bool = |byte| *byte != b'\n';
    let (old, new) = match below(8) {
        0..3 => {
            let numbers: Vec<_> = AWKWARD_NUMBERS.split(' ').collect();
            let old = run(bytes, place, |byte| byte.is_ascii_digit() || *byte == b'.');
            (old, numbers[below(numbers.len())].into())
        }
        3 | 4 => (run(bytes, place, is_word), donor[run(donor, below(donor.len()), is_word)].into()),
        5 => {
            let (start, line) = (run(bytes, place, is_line).start, run(donor, below(donor.len()), is_line));
            (start..start, [&donor[line], b"\n"].concat())
        }
        6 => (if below(2) == 0 { run(bytes, place, is_line) } else { place..bytes.len() }, Vec::new()),
        _ => {
            let old = place..bytes.len().min(place + (1 << below(4)));
            (old.clone(), vec![[0, 0x7f, 0xff, below(256) as u8][below(4)]; old.len()])
        }
    };
    bytes.splice(old, new);
}

/// Stands in for the fuzzer, for the parsers of the crate that includes this.
#[test]
fn seeds_are_taken_and_neither_damage_nor_any_finding_does_harm() {
    const ROUNDS: usize = 60;
    let crate_folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let findings =
        crate_folder.ancestors().map(|up| up.join("tests/fuzz/findings")).find(|path| path.is_dir()).unwrap();
    for (name, feed, seeds) in super::PARSERS {
        let seeds = seeds();
        for seed in &seeds {
            assert!(feed(seed), "{name} refuses its seed {:.300}", seed.escape_ascii().to_string());
        }
        for round in 0..ROUNDS {
            let mut bytes = seeds[round * seeds.len() / ROUNDS].clone();
            (0..=round % 3).for_each(|step| damage(&mut bytes, &seeds, (3 * round + step) as u64));
            println!("{name}: round {round}");
            feed(&bytes);
        }
        for finding in fs::read_dir(findings.join(name)).into_iter().flatten().map(|entry| entry.unwrap().path()) {
            println!("{}", finding.display());
            feed(&fs::read(finding).unwrap());
        }
    }
}
