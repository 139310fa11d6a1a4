//! Keys, and peers that are turned away.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    sync::atomic::Ordering::SeqCst,
};

use lenslet_link::{BadPeers, Key, TakeOptions, Whom};

use super::{
    proxy::{Faults, Proxy},
    *,
};

fn keyed() -> Security {
    Security::Key(Key::generate().unwrap())
}

#[test]
fn other_machines_need_a_key() {
    // Only a resolver knows that this spelling is loopback, so it counts as another machine.
    let error = Endpoint::start(Config { listen: Some("127.1:0".into()), ..Config::new("camera") }).err().unwrap();
    assert!(error.is_bad_input() && error.to_string().contains("`lenslet keygen`"), "{error}");

    let camera = listening("camera", Security::Loopback);
    let address = format!("127.1:{}", camera.address().unwrap().port());
    let error = Endpoint::start(Config { dial: vec![address.clone()], ..Config::new("hub") }).err().unwrap();
    assert!(error.is_bad_input() && error.to_string().contains("`insecure = true`"), "{error}");
    assert_eq!(dialling("hub", address, Security::Insecure).peer(&Whom::Any, LONG).unwrap().node, "camera");
}

#[test]
fn a_key_file_is_private_and_survives_editors() {
    let folder = tempfile::tempdir().unwrap();
    let [path, copy, again] = ["key", "copy", "again"].map(|name| folder.path().join(name));
    let key = Key::generate().unwrap();
    key.save(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(Key::generate().unwrap().save(&path).unwrap_err().to_string().contains("exists"));
    assert_eq!(format!("{:?}", Security::Key(key)), "Key(Key(hidden))");

    let text = fs::read_to_string(&path).unwrap();
    let digits = text.trim();
    for edited in [digits.to_uppercase(), format!("{digits}\r\n"), format!("\u{feff}{digits}\n\n")] {
        fs::write(&copy, edited).unwrap();
        Key::load(&copy).unwrap().save(&again).unwrap();
        assert_eq!(fs::read_to_string(&again).unwrap(), text);
        fs::remove_file(&again).unwrap();
    }
    for broken in ["", &digits[1..], &format!("{digits}0"), &format!("g{}", &digits[1..])] {
        fs::write(&copy, broken).unwrap();
        assert!(!Key::load(&copy).unwrap_err().to_string().contains(&digits[2..20]));
    }
    assert!(!Key::load(digits.as_ref()).unwrap_err().to_string().contains(digits));
}

#[test]
fn a_wrong_or_missing_key_is_named_and_counted() {
    for (theirs, ours, expected) in [
        (keyed(), keyed(), "did not accept this node's key"),
        (keyed(), Security::Loopback, "it has a key, and this node has none"),
        (Security::Loopback, keyed(), "it has no key, and this node has one"),
    ] {
        let camera = listening("camera", theirs);
        let hub = dialling("hub", camera.address().unwrap(), ours);
        eventually(|| hub.peer(&Whom::Any, SHORT).unwrap_err().to_string().contains(expected));
        eventually(|| camera.counters().bad_peers.key > 0);
        assert_eq!(camera.counters().connections, 0);
    }
}

#[test]
fn a_key_hides_the_bytes_and_notices_a_change() {
    let security = keyed();
    let camera = listening("camera", security.clone());
    let proxy = Proxy::to(camera.address().unwrap(), Faults { seen: Some(Default::default()), ..Faults::default() });
    let hub = dialling("hub", proxy.address, security);
    let offer = camera.offer("frames", lossless()).unwrap();
    let mut taker = hub.take("frames", TakeOptions::lossless()).unwrap();
    for number in 0..2 {
        assert!(offer.send(header(number), Some(b"secret"), LONG).unwrap());
        assert_eq!(next(&mut taker), Got::Tuple(number, Some(b"secret".into())));
        proxy.faults.garble.store(number == 0, SeqCst);
    }
    eventually(|| camera.counters().bad_peers.key + hub.counters().bad_peers.key > 0);
    let seen = proxy.faults.seen.as_ref().unwrap().lock().unwrap();
    assert!(!seen.windows(6).any(|word| [b"secret", b"camera", b"frames"].iter().any(|hidden| word == *hidden)));
}

#[test]
fn bad_peers_are_dropped_and_counted_while_a_good_one_stays() {
    let (camera, hub) = pair();
    hub.peer(&Whom::Any, LONG).unwrap();
    let openings: [&[u8]; 5] =
        [b"GET / HTTP/1.1\r\n", b"LNSLT\x09\0\0", b"LNSLT\x01\0\0\x01\0\x7f", b"LNS", b"LNSLT\x01\0\0"];
    let sockets = openings.map(|bytes| {
        let mut socket = TcpStream::connect(camera.address().unwrap()).unwrap();
        socket.write_all(bytes).unwrap();
        socket
    });
    eventually(|| {
        camera.counters().bad_peers == BadPeers { foreign: 1, version: 1, protocol: 1, slow: 2, key: 0, crowd: 0 }
    });
    for mut socket in sockets {
        // It returns only if the endpoint has closed its end.
        let _ = socket.read_to_end(&mut Vec::new());
    }
    assert_eq!((hub.peers().len(), hub.counters().connections), (1, 1));
}

#[test]
fn peers_beyond_the_limit_wait_for_room() {
    let camera = Endpoint::start(Config { listen: Some("0".into()), max_peers: 1, ..Config::new("camera") }).unwrap();
    let first = dialling("first", camera.address().unwrap(), Security::Loopback);
    first.peer(&Whom::Any, LONG).unwrap();
    let second = dialling("second", camera.address().unwrap(), Security::Loopback);
    eventually(|| camera.counters().bad_peers.crowd > 0);
    drop(first);
    second.peer(&Whom::Any, LONG).unwrap();
}
