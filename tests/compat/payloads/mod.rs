//! A recording of each type that travels. Links, brokers and recordings all carry these same bytes.

mod content;
mod samples;

use lenslet::{Setup, Source, Values, operators::Replay};
use lenslet_link::{Description, Ending, Event, Header, RecordingReader, RecordingWriter};
use serde_json::{Value, json};

use self::samples::{Kind, kinds};
use crate::{
    functions,
    kept::losses,
    release::{FUTURE, Release},
};

/// What each recording held, as its release read it.
const CONTENTS: &str = "payloads/contents.json";

fn file(name: &str) -> String {
    format!("payloads/{name}.rec")
}

pub(crate) fn freeze(release: &Release) {
    let mut contents = json!({});
    for kind in kinds() {
        let mut writer = RecordingWriter::new(Vec::new(), "sample", Description::of(kind.name)).unwrap();
        let header = |sequence| Header { sequence, time_ns: 40_000_000 * sequence, ..Header::default() };
        for (sample, sequence) in kind.samples.iter().zip(0..) {
            writer.write(header(sequence), Some(&(kind.open)(sample).0)).unwrap();
        }
        writer.gap(2);
        writer.write(header(20), None).unwrap();
        release.write(&file(kind.name), writer.finish().unwrap());
        contents[kind.name] = replay(release, &kind);
    }
    release.write_json(CONTENTS, &contents);
}

/// What happens, by its place in the recording.
fn replay(release: &Release, kind: &Kind) -> Value {
    let bytes = release.read(&file(kind.name));
    let (mut reader, mut events) = (RecordingReader::new(&bytes[..]).unwrap(), Vec::new());
    assert_eq!((reader.name(), &*reader.description().type_name), ("sample", kind.name));
    loop {
        events.push(match reader.read().unwrap() {
            Event::Tuple(tuple) => {
                let (again, content) = tuple.bytes.map(&kind.open).unzip();
                assert_eq!(
                    again.as_deref(),
                    tuple.bytes,
                    "the bytes of {} have changed; give it a new name",
                    kind.name
                );
                json!({ "frame": tuple.header.sequence, "time_ns": tuple.header.time_ns, "value": content })
            }
            Event::Gap(gap) => json!({ "gap": gap.tuples }),
            _ => break,
        });
    }
    assert_eq!(reader.ending(), Some(Ending::Clean));
    by_place(events.into())
}

/// Lists become tables, so that their order counts.
fn by_place(value: Value) -> Value {
    match value {
        Value::Array(items) if items.iter().any(|item| item.to_string().contains('{')) => {
            items.into_iter().enumerate().map(|(place, item)| (place.to_string(), by_place(item))).collect()
        }
        Value::Array(_) => value.to_string().into(),
        Value::Object(keys) => keys.into_iter().map(|(key, value)| (key, by_place(value))).collect(),
        other => other,
    }
}

#[test]
fn every_recording_holds_what_it_did() {
    let kinds = kinds();
    for release in Release::all() {
        for (name, old) in release.json(CONTENTS).as_object().unwrap() {
            let kind = kinds.iter().find(|kind| kind.name == name).unwrap_or_else(|| panic!("`{name}` is gone"));
            assert_eq!(losses(old, &replay(&release, kind), name), [""; 0]);
        }
    }
}

#[test]
fn every_type_that_travels_has_a_sample() {
    let (kinds, functions) = (kinds(), functions::today());
    let names = functions["replay"]["gives"].as_array().unwrap();
    assert!(names.len() >= kinds.len());
    for name in names {
        let kind = kinds.iter().find(|kind| name == kind.name);
        let kind = kind.unwrap_or_else(|| panic!("add {name} to tests/compat/payloads/samples.rs"));
        assert!(
            !kind.samples.is_empty() && kind.samples.iter().all(|sample| (kind.open)(sample).0 == *sample),
            "{name}"
        );
    }
}

#[test]
fn a_newer_recording_is_refused() {
    let (site, name) = (Release::all()[0].copy(), file("count"));
    let mut newer = site.read(&name);
    newer[b"LNSLTREC".len()] = FUTURE;
    newer.truncate(12);
    site.write(&name, &newer);
    let (mut values, run) = (Values::defaults(&Replay::<u64>::ABOUT), Default::default());
    values.set("input", site.path(&name).to_str().unwrap()).unwrap();
    let refusal = Replay::<u64>::open(&Setup::new("replay", &values, &run)).err().unwrap().to_string();
    let words = [&*name, &format!("version {FUTURE}, not "), "; replay it with"];
    assert!(words.iter().all(|words| refusal.contains(words)) && site.read(&name) == newer, "{refusal}");
}
