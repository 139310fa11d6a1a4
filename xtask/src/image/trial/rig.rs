//! A user's desk: a key, an image on a card, and the `lenslet` command.

use std::{
    env,
    fs::{self, File},
    path::PathBuf,
    process::Command,
    time::Duration,
};

use anyhow::{Result, ensure};
use lenslet_init::card;
use tempfile::TempDir;

use crate::{
    checkout,
    deploy::sshd,
    firmware,
    image::disk::mtools,
    process::{self, Logged, Patience, is_on_path},
    sources,
    tools::Tool,
};

pub(super) const TOKEN: &str = "the-token-of-a-trial";
/// QEMU's SD cards have a power of two.
pub(super) const CARD_BYTES: u64 = 1 << 30;
/// For anything at all, under emulation on a busy machine.
pub(super) const PATIENCE: Patience = Patience { limit: Duration::from_secs(600), pause: Duration::from_millis(10) };
/// The image's own `superpixels.count`, which is not the config's.
pub(super) const FIRST_COUNT: u32 = 40;
/// Few frames leave the emulated processor time for ssh.
pub(super) const RATE: u32 = 2;
const VIVID: &str = "vivid n_devs=1 node_types=0x1 num_inputs=1 input_types=0";

const SSH: Tool =
    Tool { purpose: "to log in to an image", packages: &["openssh-client"], is_present: || is_on_path("ssh") };

pub(super) struct Rig {
    pub(super) board: &'static str,
    folder: TempDir,
    tool: PathBuf,
}

impl Rig {
    /// Builds the road's image for `board`, and flashes it to a file.
    pub(super) fn new(board: &'static str) -> Result<Self> {
        SSH.ensure()?;
        let rig = Self { board, folder: tempfile::tempdir()?, tool: env::current_exe()? };
        let path = |name: &str| rig.path(name).display().to_string();
        let (key, card, settings) = (rig.make_key("key")?, path("settings.txt"), path("settings.toml"));
        // It names no time server, so the guest has nobody to call.
        fs::write(&card, format!("console = 0.0.0.0:8650\ntoken = {TOKEN}\n"))?;
        fs::write(&settings, format!("camera.rate = {RATE}\nsuperpixels.count = {FIRST_COUNT}\n"))?;
        let mut image = Command::new(&rig.tool);
        image.arg("image").arg(config("road")?).args(["--board", board, "--out", &path(""), "--ssh-key"]).arg(key);
        process::run(image.args(["--card", &card, "--settings", &settings, "--input", "camera:", "--module", VIVID]))?;
        ensure!(rig.path("road.img").metadata()?.len() <= 128_000_000, "the image is too large");

        File::create(rig.card())?.set_len(CARD_BYTES)?;
        process::run(Command::new(&rig.tool).args(["flash", "--yes", &path("road.img")]).arg(rig.card()))?;
        Ok(rig)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn card(&self) -> PathBuf {
        self.path("card")
    }

    /// Returns the public one's file.
    pub(super) fn make_key(&self, name: &str) -> Result<PathBuf> {
        sshd::make_key(&self.path(name))?;
        Ok(self.path(&format!("{name}.pub")))
    }

    /// A copy of a file on the card's FAT partition.
    pub(super) fn take(&self, name: &str) -> Result<PathBuf> {
        let copy = self.path(&name.replace('/', "-"));
        process::run(mtools("mcopy", &self.card()).args(["-n", &format!("::{name}")]).arg(&copy))?;
        Ok(copy)
    }

    /// Replaces the card's settings, as Notepad would.
    pub(super) fn edit_card(&self, text: &str) -> Result<()> {
        let file = self.path(card::FILE);
        fs::write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n")))?;
        process::run(mtools("mcopy", &self.card()).arg("-o").arg(file).arg("::"))
    }

    /// Starts `lenslet deploy` of the config `name`, which finds out the board by itself.
    pub(super) fn deploy(&self, name: &str, flags: &str) -> Result<Logged> {
        let mut deploy = Command::new(&self.tool);
        deploy.arg("deploy").arg(config(name)?).args(["box", "-F"]).arg(self.path("ssh_config"));
        Logged::start(deploy.args(flags.split(' ')), "lenslet deploy")
    }
}

/// `road`, or a firmware of another name that differs from it by a number.
fn config(name: &str) -> Result<PathBuf> {
    let road = checkout().join("configs/road.toml");
    if name == "road" {
        return Ok(road);
    }
    // In a place that lasts, so that its build is kept.
    let file = firmware::home()?.join(format!("{name}.toml"));
    sources::update(
        &file,
        fs::read_to_string(road)?.replace("quota_mb = 100", &format!("quota_mb = {}", 10 * name.len())),
    )?;
    Ok(file)
}

/// Waits for `deploy` to exit with `code`, and shows the line that must have `words`.
pub(super) fn verdict(deploy: Logged, code: i32, words: &str) -> Result<()> {
    deploy.expect(code, &[words])?.lines().filter(|line| line.contains(words)).for_each(|line| println!("  {line}"));
    Ok(())
}
