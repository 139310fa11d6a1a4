use super::*;

const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f me@laptop";

fn full() -> String {
    format!(
        "hostname = gate-1\nAddress=10.1.2.3/16\n gateway = “10.1.0.1” \ndns = 10.1.0.2, 10.1.0.3\nntp = time.example\n\
         ssh-key = {KEY}\nconsole = \"0.0.0.0:80\"\ntoken = a#b=c-0123456789abcdef\ncamera = camera:serial=8A3F21\n"
    )
}

#[test]
fn every_key_is_read() {
    let card = Card::read(full().as_bytes());
    assert_eq!(card.mistakes, [""; 0]);
    assert_eq!((card.address, card.gateway), (Some(([10, 1, 2, 3].into(), 16)), Some([10, 1, 0, 1].into())));
    assert_eq!((card.hostname.as_deref(), card.dns.len()), (Some("gate-1"), 2));
    assert_eq!((card.ntp.concat(), card.ssh_keys.concat()), ("time.example".into(), KEY.into()));
    assert_eq!(
        card.environment(),
        "LENSLET_FLAGS=--input camera:serial=8A3F21 --listen 0.0.0.0:80\nLENSLET_TOKEN=a#b=c-0123456789abcdef\n"
    );
}

#[test]
fn any_editors_encoding_and_line_ends_give_the_same() {
    let windows = format!("\u{feff}{}", full().replace('\n', "\r\n"));
    let wide = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let old_mac = full().replace('\n', "\r").into_bytes();
    for file in [wide(u16::to_le_bytes), wide(u16::to_be_bytes), old_mac, windows.clone().into_bytes()] {
        assert!(Card::read(&file) == Card::read(full().as_bytes()));
    }
}

#[test]
fn a_bad_line_is_named_and_changes_nothing() {
    let cut = format!("ssh_key = {}", &KEY[..60]);
    let lines = [
        "address = 10.1.2.300",
        "address = 10.1.2.3/40",
        "address = 127.0.0.1",
        "hostname = north gate",
        "dns = 10.1.0.2 s3cret",
        "ntp = http://s3cret",
        "console = everywhere",
        "console = 10.9.9.9:80",
        "token = s3cret",
        "camera = rtsp://me:s3cret@camera",
        "camera = camera:name=HD Webcam",
        "tokn = s3cret",
        "s3cret",
        &cut,
    ];
    for line in lines {
        let mut card = Card::read((full() + line).as_bytes());
        let mistake = card.mistakes.pop().expect(line);
        assert!(mistake.starts_with("line 10: ") && !mistake.contains("s3cret"), "{mistake}");
        assert!(card == Card::read(full().as_bytes()), "{line}");
    }
}

#[test]
fn a_file_that_is_not_ours_leaves_the_defaults() {
    let files = [
        full() + "version = 2",
        "{\\rtf1\\ansi\nhostname = a\n}".into(),
        "gateway = 10.0.0.1\nconsole = [::]:80".into(),
    ];
    for file in files.map(String::into_bytes).into_iter().chain([(0..=255).collect(), vec![0xff, 0xfe, 0xd8]]) {
        let card = Card::read(&file);
        assert!(Card { mistakes: Vec::new(), ..card.clone() } == Card::default());
        assert!(!card.mistakes.is_empty() || file.len() == 3);
    }
}

#[test]
fn the_templates_examples_are_sound() {
    assert_eq!(Card::read(TEMPLATE.as_bytes()).environment(), "");
    let examples = TEMPLATE.lines().map(|line| line.trim_start_matches("# "));
    let examples = examples.filter(|line| line.split(' ').nth(1) == Some("=") && !line.starts_with("ssh_key"));
    let examples = examples.chain(["token = 0123456789abcdef"]);
    let card = Card::read(examples.collect::<Vec<_>>().join("\n").as_bytes());
    assert!(card.mistakes.is_empty() && card.gateway.is_some() && card.cameras == ["camera:"]);
}

#[test]
fn only_whole_public_keys_pass() {
    assert_eq!(public_key(&KEY.replace(' ', "\t")).as_deref(), Ok(KEY));
    assert!((0..80).all(|length| public_key(&KEY[..length]).is_err()));
    assert!(public_key(&KEY.replace("ssh-ed25519", "ssh-rsa")).is_err());
    assert!(public_key("-----BEGIN OPENSSH PRIVATE KEY-----").unwrap_err().contains(".pub"));
}
