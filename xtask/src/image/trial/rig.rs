//! A user's desk: a key, an image on a card, and the `lenslet` command.

use std::{
    env,
    fs::{self, File},
    path::PathBuf,
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use lenslet_init::card;
use tempfile::TempDir;

use crate::{
    checkout, firmware,
    image::disk::mtools,
    process::{self, is_on_path},
    sources,
    tools::Tool,
};

pub(super) const TOKEN: &str = "the-token-of-a-trial";
/// QEMU's SD cards have a power of two.
pub(super) const CARD_BYTES: u64 = 1 << 30;
/// For anything at all, under emulation on a busy machine.
pub(super) const PATIENCE: Duration = Duration::from_secs(600);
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
        image.arg("image").arg(config("road")?).args(["--board", board, "--out", &path(""), "--key"]).arg(key);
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
        process::run(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(self.path(name)))?;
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
    pub(super) fn deploy(&self, name: &str, flags: &str) -> Result<Deploy> {
        let (mut deploy, log) = (Command::new(&self.tool), self.path("deploy.log"));
        deploy.arg("deploy").arg(config(name)?).args(["box", "-F"]).arg(self.path("ssh_config"));
        let output = File::create(&log)?;
        Ok(Deploy { process: deploy.args(flags.split(' ')).stdout(output.try_clone()?).stderr(output).spawn()?, log })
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

/// It is killed when it is dropped.
pub(super) struct Deploy {
    process: Child,
    log: PathBuf,
}

impl Deploy {
    pub(super) fn said(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub(super) fn has_ended(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    pub(super) fn await_words(&mut self, words: &str) -> Result<()> {
        wait_for(words, || Ok((self.has_ended() || self.said().contains(words)).then_some(())))?;
        ensure!(self.said().contains(words), "deploy did not say `{words}`, but:\n{}", self.said());
        Ok(())
    }

    /// Waits for its end, and shows the line that has `words`.
    pub(super) fn expect(mut self, succeeds: bool, words: &str) -> Result<()> {
        self.await_words(words)?;
        ensure!(self.process.wait()?.success() == succeeds, "deploy ended the wrong way:\n{}", self.said());
        self.said().lines().filter(|line| line.contains(words)).for_each(|line| println!("  {line}"));
        Ok(())
    }
}

impl Drop for Deploy {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

pub(super) fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let began = Instant::now();
    loop {
        match look()? {
            None if began.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(10)),
            found => return found.with_context(|| format!("waited in vain for {what}")),
        }
    }
}
