use std::fs;

use lenslet_core::{Payload, Shape};
use lenslet_media::write::JsonLines;
use lenslet_operators::road::Regions;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::Serialize;

use crate::support::*;

#[test]
fn each_line_is_in_the_file_at_once() {
    let (folder, mut regions) = (Folder::new(), Regions::default());
    let mut sink = Writing::<JsonLines<Regions>>::to(&folder, &[]);
    sink.write(0, 0, &regions).unwrap();
    assert!(regions.push(&[[0.0, 0.5], [1.0, 0.25]]));
    sink.write(31, 1040, &regions).unwrap();
    let expected = r#"{"frame":0,"time":0.000000,"regions":[]}
{"frame":31,"time":1.040000,"regions":[[[0.0,0.5],[1.0,0.25]]]}
"#;
    assert_eq!(fs::read_to_string(folder.path("result.jsonl")).unwrap(), expected);
}

#[test]
fn payloads_without_fields_are_still_json() {
    #[derive(Serialize)]
    struct Tick {}

    impl Payload for Tick {
        const NAME: &'static str = "tick";

        fn with_shape(_: Shape) -> Self {
            Self {}
        }

        fn heap_bytes(_: Shape) -> usize {
            0
        }
    }

    let folder = Folder::new();
    Writing::<JsonLines<u64>>::to(&folder, &[("file", "deep/er/a".into())]).write(1, 0, &42).unwrap();
    Writing::<JsonLines<Tick>>::to(&folder, &[("file", "b".into())]).write(1, 0, &Tick {}).unwrap();
    assert_eq!(fs::read(folder.path("deep/er/a")).unwrap(), b"{\"frame\":1,\"time\":0.000000,\"count\":42}\n");
    assert_eq!(fs::read(folder.path("b")).unwrap(), b"{\"frame\":1,\"time\":0.000000}\n");
}

#[test]
fn no_folder_discards_and_a_bad_one_is_explained() {
    assert!(Writing::<JsonLines<u64>>::open(None, &[]).unwrap().is_none());
    let error = Writing::<JsonLines<u64>>::open(Some(&Folder::new().file("taken", "")), &[]).err().unwrap();
    assert!(error.is_bad_input() && error.to_string().contains("taken/result.jsonl: a file is where"), "{error}");
}

#[test]
fn a_write_that_fails_halfway_leaves_whole_lines() {
    if !is_alone("json_lines::a_write_that_fails_halfway_leaves_whole_lines", |_| {}) {
        return;
    }
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default()).unwrap();
    let (folder, unlimited) = (Folder::new(), getrlimit(Resource::Fsize));
    let mut sink = Writing::<JsonLines<u64>>::to(&folder, &[]);
    setrlimit(Resource::Fsize, Rlimit { current: Some(50), ..unlimited }).unwrap();
    sink.write(0, 0, &0).unwrap();
    assert!(sink.write(1, 0, &1).unwrap_err().to_string().contains("result.jsonl"));
    setrlimit(Resource::Fsize, unlimited).unwrap();
    sink.write(2, 0, &2).unwrap();
    let text = fs::read_to_string(folder.path("result.jsonl")).unwrap();
    let counts = text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["count"].clone());
    assert!(counts.eq([0, 2]));
}

#[test]
fn earlier_lines_are_kept_on_request() {
    let folder = Folder::new();
    let lines_after = |earlier: &str| {
        Writing::<JsonLines<u64>>::to(&folder, &[("earlier", earlier.into())]).write(0, 0, &7).unwrap();
        fs::read_to_string(folder.path("result.jsonl")).unwrap().lines().count()
    };
    assert_eq!(["keep", "keep", "replace", "keep", "auto"].map(lines_after), [1, 2, 1, 2, 1]);
}
