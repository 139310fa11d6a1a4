use std::{fs, os::unix::fs::symlink};

use lenslet_settings::Document;

use super::*;
use crate::{board::Board, compiler, sources::update};

/// Each key and whether it is carried, for the config `text`.
fn judged(text: &str, node: Option<&str>) -> Vec<(String, bool)> {
    let config = tempfile::NamedTempFile::new().unwrap();
    fs::write(&config, format!("version = 1\n{text}")).unwrap();
    let pipeline = compiler::compile(&Document::read(config.path()).unwrap(), Board::this_machine()).unwrap();
    let named = Named::all(&pipeline.config, &pipeline.with_nodes(), node);
    named.into_iter().map(|named| (named.key, named.is_carried)).collect()
}

#[test]
fn what_is_this_machines_is_carried_and_the_rest_is_the_boxs() {
    let calibration = "use = 'rectify', calibration";
    for (value, path, expected) in [
        (calibration, "rig.yml", Some(true)),
        (calibration, "../rig.yml", Some(true)),
        (calibration, "/home/me/rig.yml", Some(true)),
        (calibration, "/usr/bin/env", Some(true)),
        (calibration, "/usr/share/no-such-rig.yml", Some(false)),
        (calibration, "/etc/passwd", Some(false)),
        ("use = 'publish', key_file", "site.key", Some(true)),
        ("use = 'publish', key_file", "/usr/bin/env", Some(false)),
        (calibration, "", None),
    ] {
        let end = if value == calibration { "end = { use = 'ground', from = 'reader' }" } else { "" };
        let text =
            format!("[operators]\neye = {{ use = 'camera' }}\nreader = {{ from = 'eye', {value} = '{path}' }}\n{end}");
        assert_eq!(judged(&text, None).pop().map(|(_, is_carried)| is_carried), expected, "{path}");
    }
    for (input, expected) in [
        ("a.y4m", Some(true)),
        ("/usr/bin/env", Some(false)),
        ("/dev/video0", None),
        ("camera:", None),
        ("${EYE}", None),
        ("-", None),
    ] {
        let text = format!(
            "[operators]\neye = {{ use = 'camera', input = '{input}' }}\nend = {{ use = 'ground', from = 'eye' }}"
        );
        assert_eq!(judged(&text, None).pop().map(|(_, is_carried)| is_carried), expected, "{input}");
    }
}

#[test]
fn a_node_gets_its_own_files_and_its_own_key() {
    let text = "nodes = { key_file = 'site.key', hub.key_file = '/etc/site.key' }\n[operators]\n\
                eye = { use = 'camera', node = 'gate', input = 'a.png' }\nend = { use = 'ground', from = 'eye', node = 'hub' }";
    assert_eq!(judged(text, Some("gate")), [("eye.input".into(), true), ("nodes.gate.key_file".into(), true)]);
    assert_eq!(judged(text, Some("hub")), [("nodes.hub.key_file".into(), false)]);
}

#[test]
fn a_folder_is_read_whole_without_what_is_hidden() {
    let home = tempfile::tempdir().unwrap();
    let (rig, mut contents) = (home.path().join(".rig"), Contents::new());
    for name in ["left.yml", "old/right.yml", ".git/HEAD"] {
        update(&rig.join(name), name).unwrap();
    }
    assert!(read(&rig, &place("/box", "a.b", &rig), &mut contents).unwrap() > 0);
    let expected = [("/box/a.b/rig/left.yml", "left.yml"), ("/box/a.b/rig/old/right.yml", "old/right.yml")];
    assert_eq!(contents, expected.map(|(place, text)| (place.into(), text.into())).into());
}

#[test]
fn what_cannot_go_is_refused_and_adds_nothing() {
    let home = tempfile::tempdir().unwrap();
    let path = |name: &str| home.path().join(name);
    for name in ["circle/a", "odd/a\nb"] {
        update(&path(name), "").unwrap();
    }
    symlink(".", path("circle/again")).unwrap();
    symlink("/dev/null", path("device")).unwrap();
    fs::File::create(path("long")).unwrap().set_len(read::MAX_BYTES).unwrap();
    let before = Contents::from([("earlier".into(), vec![0])]);
    for (name, words) in [
        ("gone", "no file or folder here"),
        ("circle", "cannot read"),
        ("odd", "cannot hold"),
        ("device", "no ordinary file"),
        ("long", "over 256 MB"),
    ] {
        let mut contents = before.clone();
        let cause = read(&path(name), "place", &mut contents).unwrap_err();
        assert!(cause.contains(words) && contents == before, "{cause}");
    }
    let mut full: Contents = (0..5000).map(|number| (number.to_string(), Vec::new())).collect();
    assert!(read(&path("circle/a"), "place", &mut full).unwrap_err().contains("over 5000 files"));
}

#[test]
fn a_bare_program_names_the_paths_of_this_machine_and_no_others() {
    let text = "version = 1\n[operators]\na = { use = 'camera', input = '/var/clip.y4m' }\n\
                b = { use = 'publish', from = 'a', key_file = 'site.key' }";
    let document = lenslet_settings::Document::new(std::path::Path::new("/opt/site/a.toml"), text);
    let pipeline = crate::compiler::compile(&document, crate::board::Board::this_machine()).unwrap();
    let note = "/opt/site/site.key is built in; on another machine, copy it there and give --set b.key_file=PATH\n";
    assert_eq!(super::built_in(&pipeline), note);
}
