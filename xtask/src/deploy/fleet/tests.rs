use std::fs;

use super::*;
use crate::deploy::settings::Settings;

const ONE: &str = "version = 1\n[operators]\ncamera = { use = 'camera' }\nfilm = { use = 'video', from = 'camera' }\n";
const TWO: &str = "version = 1\nnodes.hub.address = '127.0.0.1:7411'\n[operators]\n\
                   camera = { use = 'camera', node = 'eye', input = 'a.png' }\n\
                   end = { use = 'ground', from = 'camera', node = 'hub' }\n";
const PAIR: &str = "version = 1\nconfig = 'two.toml'\n[boxes]\n\
                    a = { host = 'a', node = 'eye' }\nb = { host = 'b', node = 'hub', address = 'hub.example' }\n";

fn wishes(fleet: &str) -> Result<Vec<Wish>, String> {
    let folder = tempfile::tempdir().unwrap();
    let files =
        [("one.toml", ONE), ("two.toml", TWO), ("fleet.toml", fleet), ("site.key", "key"), ("a.png", "picture")];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let jobs = Fleet::read(&folder.path().join("fleet.toml"))
        .map_err(Into::into)
        .and_then(|fleet| fleet.jobs(&mut Builds::default()));
    jobs.map(|jobs| jobs.into_iter().map(|job| job.wish).collect()).map_err(|error| error.to_string())
}

fn wanted(wish: &Wish) -> String {
    wish.wanted(&Settings::default()).to_file().replace("version = 1\n\n", "")
}

#[test]
fn a_boxs_settings_lie_over_the_fleets_and_files_travel_with_them() {
    let fleet = "version = 1\nconfig = 'one.toml'\nsettings.camera = { input = 'camera:', rotate = '90' }\n\
                 [boxes.a]\nhost = 'a'\n[boxes.b]\nhost = 'b'\nsettings.camera.input = 'a.png'\n";
    let [a, b] = &wishes(fleet).unwrap()[..] else { panic!() };
    assert_eq!(wanted(a), "[camera]\ninput = \"camera:\"\nrotate = \"90\"\n");
    assert_eq!(wanted(b), "[camera]\ninput = \"files/site/camera.input/a.png\"\nrotate = \"90\"\n");
    assert!(a.files.0.is_empty() && b.files.0["files/site/camera.input/a.png"] == b"picture");
}

#[test]
fn each_node_gets_the_addresses_its_key_and_only_its_own_files() {
    let [eye, hub] = &wishes(&format!("{PAIR}[settings]\nnodes.key_file = 'site.key'")).unwrap()[..] else { panic!() };
    let (address, key) = ("hub.address = \"hub.example\"\n", |node| {
        format!("{node}.key_file = \"files/site/nodes.{node}.key_file/site.key\"\n")
    });
    assert_eq!(
        wanted(eye),
        format!("[camera]\ninput = \"files/config/camera.input/a.png\"\n\n[nodes]\n{}{address}", key("eye"))
    );
    assert_eq!(wanted(hub), format!("[nodes]\n{address}{}", key("hub")));
    assert_eq!((&*eye.name, eye.files.0.len(), &*hub.name, hub.files.0.len()), ("two-eye", 2, "two-hub", 1));

    let wiring = |wish: &Wish| nodes::wiring(wish, &wish.configured(&wish.wanted(&Settings::default())).unwrap());
    let mut rekeyed = hub.clone();
    rekeyed.files.0.values_mut().for_each(|key| key.push(0));
    assert!(wiring(eye) == wiring(hub) && wiring(hub) != wiring(&rekeyed));
}

#[test]
fn what_needs_ffmpeg_is_known_by_its_key() {
    let needing = |flag: &str| {
        let mut wish = wishes("version = 1\nboxes.a = { host = 'a', config = 'one.toml' }").unwrap().remove(0);
        wish.apply_flag(flag).unwrap();
        wish.needing_ffmpeg(&wish.configured(&wish.settings).unwrap())
    };
    for flag in ["camera.input=rtsp://a/b", "camera.input=${CAMERA}", "camera.input=/clips/a.MP4", "film.file=a.mkv"] {
        assert_eq!(needing(flag).as_deref(), flag.split('=').next());
    }
    for flag in ["camera.input=camera:name=C.920", "camera.input=/dev/v4l/by-path/usb-1.2", "film.file=a.avi"] {
        assert_eq!(needing(flag), None);
    }
}

#[test]
fn mistakes_name_their_line_and_a_remedy() {
    let one = |lines: &str| format!("version = 1\nconfig = 'one.toml'\n[boxes.a]\n{lines}");
    for (fleet, expected) in [
        ("version = 2".into(), ":1: this is of version 2, newer"),
        ("config = 'one.toml'".into(), ":1: the file has no version"),
        (ONE.into(), "this is a config"),
        (one(""), ":3: `a` has no host"),
        (one("hots = 'a'"), ":4: there is no key `hots` here; did you mean `host`?"),
        (one("host = '-v'"), ":4: \"-v\" is not a host"),
        (one("host = 'a'\nboard = 'pi44'"), ":5: there is no board `pi44`"),
        (one("host = 'a'\nconfig = 'gone.toml'"), "there is no such file"),
        (one("host = 'a'\n[boxes.b]\nhost = 'a'"), ":5: `a` has this host too"),
        (one("host = 'a'\n\nsettings.camera.inptu = 'x'"), ":6: `camera` has no key `inptu`; did you mean `input`?"),
        (one("host = 'a'\nsettings.camera.rotate = '45'"), ":5: "),
        (one("host = 'a'\nsettings.camera.input = 'gone.png'"), "write a path on the box in full"),
        (PAIR.into(), ":4: `eye` has no key for its links"),
        (PAIR.replace(", address = 'hub.example'", ""), ":4: the config puts `hub` on loopback"),
        (PAIR.replace("'hub'", "'hb'"), ":5: the config has no node `hb`; did you mean `hub`?"),
        (PAIR.replace("'hub'", "'eye'"), ":5: `a` is the node `eye` already"),
        (PAIR.replace("'b',", "'b', site = 'other',"), ":4: the node `hub` has no box"),
    ] {
        let error = wishes(&fleet).err().unwrap_or_default();
        assert!(error.contains("fleet.toml:") && error.contains(expected), "{fleet}\n{error}");
    }
}
