//! The real code for slots, on a disk that fails at each operation in turn.

use std::collections::BTreeMap;

use super::{
    simulated::{Fault, Simulated},
    *,
};
use crate::disk::Real;

type Site = Store<Simulated>;

const BOOTS_PER_CUT: u64 = 12;

fn files(id: &str) -> BTreeMap<String, String> {
    [FIRMWARE, SETTINGS, DEPLOYED, "files/lens/left.yml"].map(|path| (path.into(), format!("{id}'s {path}"))).into()
}

fn manifest(id: &str) -> Manifest {
    let files = files(id).into_iter().map(|(path, text)| (path, Content::of(text.as_bytes()))).collect();
    Manifest { version: VERSION, id: id.into(), name: id.into(), wiring: String::new(), waits_for_peers: false, files }
}

fn stage(store: &Site, id: &str) -> io::Result<Slot> {
    store.stage(&manifest(id), |path| Ok(Box::new(io::Cursor::new(files(id)[path].clone()))))
}

fn update(store: &Site, id: &str) -> io::Result<()> {
    let old = store.survey().current;
    store.accept(&stage(store, id)?, old.as_ref())
}

fn put(store: &Site, path: &str, text: &str) {
    store.disk.replace(Path::new(path), text.as_bytes()).unwrap();
}

/// An image that has taken the updates `ids`.
fn image(ids: &[&str]) -> Site {
    let store = Store { disk: Simulated::new(), root: "/data".into(), factory: Some("/factory".into()) };
    ["/data", "/factory"].iter().for_each(|folder| store.disk.ensure_folder(Path::new(folder)).unwrap());
    [FIRMWARE, SETTINGS].iter().for_each(|name| put(&store, &format!("/factory/{name}"), &files("factory")[*name]));
    ids.iter().for_each(|id| update(&store, id).unwrap());
    store
}

/// The id of what runs after a boot, which must have its own firmware and its own settings.
fn boot(store: &Site) -> String {
    store.recover();
    let Slot { folder, manifest } = store.survey().current.expect("there is firmware");
    for name in [FIRMWARE, SETTINGS] {
        assert_eq!(store.disk.text(&folder.join(name)).unwrap(), files(&manifest.id)[name]);
    }
    manifest.id
}

/// Cuts the power at each operation of `work`, and after it. `check` gets each boot's disk, and whether `work` succeeded.
fn cut_everywhere(before: &Site, work: impl Fn(&Site) -> io::Result<()>, mut check: impl FnMut(&Site, bool)) -> usize {
    for changes in 0.. {
        let store = before.clone();
        store.disk.fail_after(changes, Fault::Cut);
        let succeeded = work(&store).is_ok();
        for seed in 0..BOOTS_PER_CUT {
            let disk = store.disk.rebooted(&mut fastrand::Rng::with_seed(seed + 100 * changes as u64));
            check(&Store { disk, ..store.clone() }, succeeded);
        }
        if !store.disk.has_failed() {
            return changes;
        }
    }
    unreachable!()
}

#[test]
fn a_cut_anywhere_in_an_update_leaves_the_old_or_the_new_and_room_for_the_next() {
    for (earlier, old) in [(&[][..], "factory"), (&["a"], "a"), (&["a", "b", "c"], "c")] {
        let mut outcomes = BTreeMap::new();
        let check = |store: &Site, succeeded: bool| {
            let running = boot(store);
            assert!(running == "new" || (running == old && !succeeded), "{running}");
            update(store, "next").unwrap();
            assert_eq!((boot(store), store.survey().previous.unwrap().manifest.id), ("next".into(), running.clone()));
            assert_eq!(store.folders().len(), 2);
            *outcomes.entry(running).or_insert(0) += 1;
        };
        let operations = cut_everywhere(&image(earlier), |store| update(store, "new"), check);
        assert!(operations > 25 && outcomes.len() == 2, "{operations} {outcomes:?}");
    }
}

#[test]
fn an_update_that_was_not_accepted_never_runs_even_if_its_recovery_is_cut_too() {
    let rejected = |store: &Site| stage(store, "bad").map(|slot| drop(store.reject(&slot, "it crashed", Vec::new())));
    cut_everywhere(&image(&["a", "b"]), rejected, |store, _| {
        assert_eq!((boot(store), store.survey().previous.unwrap().manifest.id), ("b".into(), "a".into()));
    });

    let on_trial = image(&["a"]);
    stage(&on_trial, "new").unwrap();
    let recover = |store: &Site| store.recover().map(drop).ok_or(io::ErrorKind::NotFound.into());
    cut_everywhere(&on_trial, recover, |store, _| {
        assert_eq!(boot(store), "a");
        assert!(store.rejection().unwrap().reason.contains("restarted during the trial"));
    });
}

#[test]
fn a_cut_anywhere_in_a_rollback_keeps_both_slots() {
    let roll_back = |store: &Site| {
        let Slots { current, previous, .. } = store.survey();
        store.go_back(&previous.unwrap(), current.as_ref())
    };
    cut_everywhere(&image(&["a", "b"]), roll_back, |store, succeeded| {
        let order = boot(store) + &store.survey().previous.unwrap().manifest.id;
        assert!(order == "ab" || (order == "ba" && !succeeded), "{order}");
        let is_back = || store.came_by_rollback(&store.survey().current.unwrap());
        assert_eq!(is_back(), order == "ab");
        update(store, "next").unwrap();
        assert!(!is_back());
    });
}

#[test]
fn a_disk_that_fills_at_any_point_leaves_the_old_firmware_running() {
    for changes in 0..40 {
        let (store, fresh) = (image(&["a", "b"]), image(&[]));
        store.disk.fail_after(changes, Fault::Full);
        let expected = if update(&store, "new").is_ok() { "new" } else { "b" };
        assert_eq!((boot(&store), store.folders().len()), (expected.into(), 2));
        fresh.disk.fail_after(changes, Fault::Full);
        assert_eq!(boot(&fresh), "factory");
    }
}

#[test]
fn a_damaged_slot_gives_way_to_the_other_and_then_to_the_factory() {
    for damaged in [FIRMWARE, MANIFEST, "files/lens/left.yml"] {
        let store = image(&["a", "b"]);
        put(&store, &format!("/data/slots/b/{damaged}"), "noise");
        assert_eq!((boot(&store), store.survey().damaged), ("a".into(), vec!["b".into()]));
        put(&store, &format!("/data/slots/a/{damaged}"), "noise");
        assert_eq!(boot(&store), "factory");
        put(&store, "/data/slots/factory/firmware", "noise");
        assert_eq!((boot(&store), store.folders().len()), ("factory".into(), 3));
        update(&store, "next").unwrap();
        assert_eq!(store.folders().len(), 2);
        assert_eq!(store.disk.text(Path::new("/data/settings.rescued.toml")).unwrap(), "b's settings.toml");
    }
}

#[test]
fn edited_settings_stay_and_lost_ones_return_as_they_were_deployed() {
    let store = image(&["a"]);
    for (written, read) in [("edited", "edited"), ("\0\0\0", "a's deployed.toml")] {
        put(&store, "/data/slots/a/settings.toml", written);
        assert_eq!(store.settings(&store.survey().current.unwrap()).actual, read);
    }
}

#[test]
fn an_upload_must_match_its_checksums_stay_in_its_slot_and_be_of_a_known_version() {
    let store = image(&["a"]);
    let refusal =
        |manifest: Manifest| store.stage(&manifest, |_| Ok(Box::new(&b"cut sho"[..]))).unwrap_err().to_string();
    assert!(refusal(manifest("new")).contains("checksum"));
    assert!(refusal(manifest("a")).contains("has a slot of this id"));
    assert!(refusal(Manifest { version: VERSION + 1, ..manifest("new") }).contains("version 2, newer"));
    for path in ["../firmware", "files/../rank", "/rank", "rank"] {
        let mut wrong = manifest("new");
        wrong.files.insert(path.into(), Content::of(b""));
        assert!(refusal(wrong).contains("no slot can hold"), "{path}");
    }
    assert_eq!((boot(&store), store.folders().len()), ("a".into(), 2));
}

#[test]
fn the_root_of_the_first_release_opens_whole() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/compat/v1/keeper/root");
    let store = Store { disk: Real, root, factory: None };
    let Slots { current: Some(current), previous: Some(previous), damaged } = store.survey() else { panic!() };
    assert_eq!((&*current.manifest.id, &*previous.manifest.id, damaged.len()), ("old", "new", 0));
    assert!(store.came_by_rollback(&current) && !store.came_by_rollback(&previous));
    assert!(store.settings(&current).actual.contains("Mill Lane"));
    assert_eq!(store.rejection().unwrap().reason, "it did not start");
}

#[test]
fn a_newer_slot_is_named_and_is_neither_run_nor_removed() {
    let (store, newer) = (image(&["a", "b"]), r#"{"version":2,"files":"otherwise"}"#);
    stage(&store, "c").unwrap();
    let manifests = ["b", "c"].map(|id| format!("/data/slots/{id}/{MANIFEST}"));
    manifests.iter().for_each(|path| put(&store, path, newer));
    assert_eq!((boot(&store), store.survey().damaged.len()), ("a".into(), 0));
    ["d", "e"].iter().for_each(|id| update(&store, id).unwrap());
    assert_eq!((boot(&store), store.folders().len()), ("e".into(), 4));
    for path in manifests {
        assert_eq!(store.disk.text(Path::new(&path)).unwrap(), newer);
        assert!(store.newer().iter().any(|line| line.starts_with(&format!("{path}: this is of version 2, newer"))));
    }
}

#[test]
fn settings_that_were_saved_during_a_failed_trial_are_put_aside() {
    let store = image(&["a"]);
    assert_eq!(store.reject(&stage(&store, "b").unwrap(), "it crashed", Vec::new()).reason, "it crashed");
    stage(&store, "c").unwrap();
    put(&store, "/data/slots/c/settings.toml", "edited");
    assert!(store.recover().unwrap().reason.contains("/data/settings.rejected.toml"));
    assert_eq!(store.disk.text(Path::new("/data/settings.rejected.toml")).unwrap(), "edited");
}

#[test]
fn restoring_the_state_leaves_the_spools_as_they_are() {
    let root = tempfile::tempdir().unwrap();
    let store = Store { disk: Real, root: root.path().into(), factory: None };
    let slot = Slot { folder: root.path().join("slot"), manifest: manifest("a") };
    let write = |path: &str, text: &str| std::fs::write(root.path().join(path), text).unwrap();
    let read = |path: &str| Real.text(&root.path().join(path)).ok();
    for folder in ["slot", "state/events.spool"] {
        Real.ensure_folder(&root.path().join(folder)).unwrap();
    }
    write("state/learnt", "old");
    write("state/events.spool/1", "sent");
    store.remember_state(&slot).unwrap();
    Real.remove(&root.path().join("state/events.spool/1")).unwrap();
    write("state/learnt", "new");
    write("state/events.spool/2", "unsent");

    assert!(store.restore_state(&slot) && !store.restore_state(&slot));
    let found = ["state/learnt", "state.refused/learnt", "state/events.spool/1", "state/events.spool/2"].map(read);
    assert_eq!(found, [Some("old".into()), Some("new".into()), None, Some("unsent".into())]);
}
