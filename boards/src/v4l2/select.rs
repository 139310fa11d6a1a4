//! Finding a camera by what stays the same when `/dev/videoN` changes.

use std::path::{Path, PathBuf};

use super::{
    device::{Device, Identity, System},
    trouble::Trouble,
};

const PREFIX: &str = "camera:";

/// Whether `input` names a V4L2 camera, which need not be plugged in.
pub fn names_device(input: &str) -> bool {
    let is_node = |path: &Path| path.to_str().is_some_and(|path| path.starts_with("/dev/video"));
    let path = Path::new(input);
    // A udev rule can give a camera any name, and its link is gone while it is unplugged.
    let is_absent_link = || path.parent() == Some(Path::new("/dev")) && path.symlink_metadata().is_err();
    input.starts_with(PREFIX)
        || path.starts_with("/dev/v4l")
        || is_node(path)
        || path.canonicalize().is_ok_and(|target| is_node(&target))
        || is_absent_link()
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Key {
    Name,
    Serial,
    Port,
    Index,
}

impl Key {
    fn parse(clause: &str) -> Option<(Self, &str)> {
        let (word, value) = clause.split_once('=')?;
        let key = [Self::Name, Self::Serial, Self::Port, Self::Index].into_iter().find(|key| key.word() == word.trim());
        Some((key?, value))
    }

    fn word(self) -> &'static str {
        ["name", "serial", "port", "index"][self as usize]
    }

    fn of(self, identity: &Identity) -> String {
        match self {
            Self::Name => identity.name.clone(),
            Self::Serial => identity.serial.clone(),
            Self::Port => identity.port.clone(),
            Self::Index => identity.index.to_string(),
        }
    }

    fn matches(self, identity: &Identity, value: &str) -> bool {
        self.of(identity).trim().eq_ignore_ascii_case(value.trim())
    }
}

#[derive(Debug)]
pub(super) enum Selector {
    Path(PathBuf),
    /// All of these must match. With none, it is the machine's only camera.
    Keys(Vec<(Key, String)>),
}

impl Selector {
    pub(super) fn parse(input: &str) -> Result<Self, String> {
        let Some(clauses) = input.strip_prefix(PREFIX) else { return Ok(Self::Path(input.into())) };
        let mut keys: Vec<(Key, String)> = Vec::new();
        for clause in clauses.split_terminator(',') {
            match (Key::parse(clause), keys.last_mut()) {
                (Some((key, value)), _) if !value.trim().is_empty() => keys.push((key, value.into())),
                // A name can hold a comma.
                (None, Some((_, value))) if !clause.contains('=') => *value = format!("{value},{clause}"),
                _ => {
                    return Err(format!(
                        "`{clause}` picks no camera; write `name=`, `serial=`, `port=` or `index=` and a value, \
                         as `--cameras` shows"
                    ));
                }
            }
        }
        Ok(Self::Keys(keys))
    }

    /// Opens the one camera that matches.
    pub(super) fn open(&self, system: &dyn System) -> Result<(PathBuf, Box<dyn Device>), Trouble> {
        let keys = match self {
            Self::Path(path) => return Ok((path.clone(), open_camera(system, path)?)),
            Self::Keys(keys) => keys,
        };
        let (mut matches, mut cameras, mut refusal) = (Vec::new(), Vec::new(), None);
        for path in system.nodes() {
            match open_camera(system, &path) {
                Ok(device) => {
                    cameras.push(device.identity().clone());
                    if keys.iter().all(|(key, value)| key.matches(device.identity(), value)) {
                        matches.push((path, device));
                    }
                }
                Err(Trouble::Absent | Trouble::NotCamera(_)) => {}
                // That holds for every camera.
                Err(Trouble::Forbidden) => refusal = Some(Trouble::Forbidden),
                Err(trouble) => refusal = refusal.or(Some(Trouble::Unopened(path, trouble.into()))),
            }
        }
        if matches.len() > 1 {
            let inputs = matches.iter().map(|(path, device)| stable_input(path, device.identity(), &cameras));
            return Err(Trouble::Ambiguous(inputs.collect()));
        }
        matches.pop().ok_or(refusal.unwrap_or(Trouble::Absent))
    }
}

pub(super) fn open_camera(system: &dyn System, path: &Path) -> Result<Box<dyn Device>, Trouble> {
    let device = system.open(path).map_err(Trouble::of_opening)?;
    let identity = device.identity();
    let captures = identity.can(Identity::CAPTURE | Identity::CAPTURE_MULTI_PLANAR);
    Err(Trouble::NotCamera(match &*identity.driver {
        // A Raspberry Pi's, whose outputs have the capabilities of cameras.
        "bcm2835-isp" | "pispbe" => "an image processor, not a camera",
        _ if captures && identity.can(Identity::STREAMING) => return Ok(device),
        _ if captures => "a camera whose driver cannot stream",
        _ if identity.can(Identity::METADATA) => "a camera's metadata node, which gives no pictures",
        _ if identity.can(Identity::CODEC) => "a codec or a scaler, not a camera",
        _ => "a video node that captures nothing",
    }))
}

/// The input that picks `camera` alone among `cameras`, and goes on doing so for longest.
pub(super) fn stable_input(path: &Path, camera: &Identity, cameras: &[Identity]) -> String {
    use Key::{Index, Name, Port, Serial};
    let picks_it = |keys: &&[Key]| {
        let alike = |other: &&Identity| keys.iter().all(|key| key.matches(other, &key.of(camera)));
        keys.iter().all(|key| !key.of(camera).is_empty()) && cameras.iter().filter(alike).count() == 1
    };
    let choices: [&[Key]; 6] = [&[Serial], &[Name], &[Port], &[Serial, Index], &[Port, Index], &[Name, Port, Index]];
    choices.into_iter().find(picks_it).map_or(path.display().to_string(), |keys| {
        let clauses: Vec<_> = keys.iter().map(|key| format!("{}={}", key.word(), key.of(camera))).collect();
        format!("{PREFIX}{}", clauses.join(","))
    })
}
