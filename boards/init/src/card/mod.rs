//! The settings file on the FAT partition.
//!
//! People edit it in Notepad or TextEdit, and then carry the card up a ladder. So it is not TOML, where one mistake
//! spoils the file: each line stands alone, and a bad one is only left out.

mod key;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

pub use self::key::public_key;

/// Its name.
pub const FILE: &str = "lenslet.txt";
/// What an image has there by default.
pub const TEMPLATE: &str = include_str!("template.txt");
const VERSION: u32 = 1;
const KEYS: &str = "version, hostname, address, gateway, dns, ntp, ssh_key, console, token and camera";

/// The lines that could be used.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Card {
    /// The box's name.
    pub hostname: Option<String>,
    /// A static address, and the bits of its network.
    pub address: Option<(Ipv4Addr, u8)>,
    /// The router for that address.
    pub gateway: Option<Ipv4Addr>,
    /// Name servers.
    pub dns: Vec<IpAddr>,
    /// Time servers.
    pub ntp: Vec<String>,
    /// Lines for `authorized_keys`.
    pub ssh_keys: Vec<String>,
    /// For the firmware's `--listen`.
    pub console: Option<String>,
    /// The console's token.
    pub token: Option<String>,
    /// Each for the firmware's `--input`.
    pub cameras: Vec<String>,
    /// What was left out, and why. They never quote the file, which holds secrets.
    pub mistakes: Vec<String>,
}

impl Card {
    /// Makes what it can of `bytes`.
    pub fn read(bytes: &[u8]) -> Self {
        let mut card = Self::default();
        let text = decode(bytes).replace("\r\n", "\n");
        if text.starts_with("{\\rtf") {
            return Self::unusable("it is rich text; save it as plain text");
        }
        for (number, line) in (1..).zip(text.split(['\n', '\r']).map(str::trim)) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            let (key, value) = (key.trim().to_lowercase().replace('-', "_"), unquote(value.trim()));
            if let Some(newer) = value.parse::<u32>().ok().filter(|&version| key == "version" && version > VERSION) {
                let cause = format!("it is of version {newer}, newer than the version {VERSION} that this image reads");
                return Self::unusable(&format!("{cause}; update the image, or take the file that came with it"));
            }
            let outcome = if line.contains('=') { card.set(&key, value) } else { Err("write KEY = VALUE".into()) };
            card.mistakes.extend(outcome.err().map(|cause| format!("line {number}: {cause}")));
        }
        if card.gateway.is_some() && card.address.is_none() {
            card.gateway = None;
            card.mistakes.push("`gateway` needs an `address`".into());
        }
        // The firmware would refuse to start.
        let is_open = |address: &mut String| address.parse().is_ok_and(|at: SocketAddr| !at.ip().is_loopback());
        if card.token.is_none() && card.console.take_if(is_open).is_some() {
            card.mistakes.push("a `console` that is open to the network needs a `token`".into());
        }
        card
    }

    fn unusable(cause: &str) -> Self {
        Self { mistakes: vec![cause.into()], ..Self::default() }
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let expected = |what: &str| format!("`{key}` must be {what}");
        let text = |is_sound: bool, what: &str| is_sound.then(|| value.to_owned()).ok_or_else(|| expected(what));
        let list = value.split([',', ' ', '\t']).filter(|word| !word.is_empty());
        match key {
            "hostname" | "address" | "gateway" | "ssh_key" | "console" | "token" | "camera" if value.is_empty() => {}
            "version" => drop(text(value.parse() == Ok(VERSION), "1")?),
            "hostname" => self.hostname = Some(text(is_label(value), "up to 63 letters, digits and hyphens")?),
            "address" if value.eq_ignore_ascii_case("dhcp") => self.address = None,
            "address" => self.address = Some(address(value).ok_or_else(|| expected("dhcp, or like 192.168.1.20/24"))?),
            "gateway" => self.gateway = Some(value.parse().map_err(|_| expected("like 192.168.1.1"))?),
            "dns" => self.dns = list.map(str::parse).collect::<Result<_, _>>().map_err(|_| expected("addresses"))?,
            "ntp" => {
                let is_host = |host: &str| host.parse::<IpAddr>().is_ok() || host.split('.').all(is_label);
                text(list.clone().all(is_host), "names or addresses")?;
                self.ntp = list.map(String::from).collect();
            }
            "ssh_key" => self.ssh_keys.push(public_key(value).map_err(|cause| format!("`{key}` {cause}"))?),
            "console" => {
                // The box may not have any other address when the firmware starts.
                let is_free = |at: SocketAddr| (at.ip().is_unspecified() || at.ip().is_loopback()) && at.port() != 22;
                let is_sound = value == "off" || value.parse().is_ok_and(is_free);
                self.console = Some(text(is_sound, "off, 0.0.0.0:PORT or 127.0.0.1:PORT")?);
            }
            "token" => {
                let is_sound = value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_graphic());
                self.token = Some(text(is_sound, "16 or more ASCII characters, with no spaces")?);
            }
            "camera" => {
                let is_sound = !value.contains(|letter: char| letter.is_control() || letter.is_whitespace());
                text(!value.contains("://"), "plugged in: a network camera needs ffmpeg, and so `lenslet deploy`")?;
                self.cameras.push(text(is_sound, "one word; name it by `serial` or `port`")?);
            }
            _ => return Err(format!("there is no such key; there are {KEYS}")),
        }
        Ok(())
    }

    /// What it changes in the firmware's environment, as lines of `KEY=VALUE`.
    pub fn environment(&self) -> String {
        let inputs = self.cameras.iter().map(|camera| format!("--input {camera}"));
        let flags: Vec<_> = inputs.chain(self.console.iter().map(|address| format!("--listen {address}"))).collect();
        let flags = (!flags.is_empty()).then(|| format!("LENSLET_FLAGS={}\n", flags.join(" ")));
        flags.into_iter().chain(self.token.iter().map(|token| format!("LENSLET_TOKEN={token}\n"))).collect()
    }
}

/// The text of a file in UTF-8, or in the UTF-16 that Notepad calls Unicode.
pub fn decode(bytes: &[u8]) -> String {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into(),
    }
}

/// TextEdit curls quotes as they are typed.
fn unquote(value: &str) -> &str {
    const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];
    value.strip_prefix(QUOTES).and_then(|rest| rest.strip_suffix(QUOTES)).unwrap_or(value)
}

fn is_label(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_plain && (1..64).contains(&name.len()) && !name.starts_with('-') && !name.ends_with('-')
}

fn address(text: &str) -> Option<(Ipv4Addr, u8)> {
    let (address, bits) = text.split_once('/').unwrap_or((text, "24"));
    let (address, bits): (Ipv4Addr, u8) = (address.trim().parse().ok()?, bits.trim().parse().ok()?);
    let is_special = address.is_unspecified() || address.is_loopback() || address.octets()[0] >= 224;
    (!is_special && (1..32).contains(&bits)).then_some((address, bits))
}
