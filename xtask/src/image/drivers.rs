//! Which of the kernel's modules an image has, and the index by which busybox's `modprobe` finds them.

use std::fmt::Write;

use anyhow::Result;
use lenslet::Error;
use lenslet_init::paths;
use lenslet_settings::suggest;

use super::{boot::Boot, debian::Debian};
use crate::vm::{Initramfs, Module};

/// Folders under the kernel's `drivers`, whose modules are loaded if the box has their hardware.
const FOLDERS: [&str; 5] = [
    "media/usb/uvc usb/host usb/dwc2 usb/dwc3 usb/chipidea usb/phy usb/storage",
    "ata mmc nvme/host",
    "net/ethernet net/usb net/phy net/mdio net/pcs",
    "watchdog rtc char/hw_random virtio",
    // On an ARM board, the rest hang on these.
    "clk cpufreq dma gpio i2c/busses mailbox mfd nvmem pci/controller phy pinctrl regulator reset soc thermal",
];
/// Data centres' network cards, which are large.
const LEFT_OUT: &str =
    "bnx2x brocade cavium chelsio cisco emulex huawei i40e ice mellanox netronome pensando qlogic sfc";
/// Others, where the kernel has them.
const NAMES: &str = "ext4 crc32c_generic vfat nls_ascii nls_cp437 nls_utf8 sd_mod virtio_blk virtio_net virtio_scsi \
    onboard_usb_dev pwm_fan";

pub(super) struct Drivers {
    modules: Vec<Module>,
    /// Those to load in any case, each with its options.
    asked: Vec<String>,
}

/// The usual ones, the board's, and those `asked` for.
pub(super) fn choose(debian: &Debian, boot: &Boot, asked: &[String]) -> Result<Drivers> {
    let mut asked = asked.to_vec();
    if let Some(unknown) = asked.iter().map(|line| name_in(line)).find(|name| !debian.has_driver(name)) {
        let hint = suggest(unknown, &debian.modules.files().map(|(name, _)| name).collect::<Vec<_>>());
        let hint = if hint.len() < 80 { hint } else { "`modinfo` on a Debian machine gives a driver's name".into() };
        return Err(Error::input(format!("Debian's Linux {} has no module `{unknown}`; {hint}", debian.kernel)).into());
    }
    asked.retain(|line| debian.modules.has(name_in(line)));
    let usual = debian.modules.files().filter(|(_, file)| is_usual(&file.to_string_lossy())).map(|(name, _)| name);
    let named = NAMES.split(' ').chain(boot.modules()).chain(asked.iter().map(|line| name_in(line)));
    let modules = debian.modules.with_needs(usual.chain(named.filter(|name| debian.modules.has(name))))?;
    Ok(Drivers { modules, asked })
}

fn name_in(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

fn is_usual(file: &str) -> bool {
    let Some((_, path)) = file.rsplit_once("/kernel/drivers/") else { return false };
    let is_within = |folder: &str| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    FOLDERS.iter().flat_map(|folders| folders.split(' ')).any(is_within)
        && !LEFT_OUT.split(' ').any(|name| path.split('/').any(|part| part == name))
}

impl Drivers {
    /// They stay compressed, since all of them are in RAM and few are used.
    pub(super) fn add_to(&self, root: &mut Initramfs, debian: &Debian) -> Result<()> {
        let folder = format!("usr/lib/modules/{}", debian.kernel);
        let file_name = |module: &Module| module.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (mut needs, mut aliases) = (String::new(), String::new());
        for module in &self.modules {
            root.add(&format!("{folder}/{}", file_name(module)), &module.file)?;
            // All that it needs, directly or not. The last is loaded first.
            let chain: Vec<_> = debian.modules.with_needs([&*module.name])?.iter().rev().map(file_name).collect();
            writeln!(needs, "{}: {}", chain[0], chain[1..].join(" "))?;
            module.facts("alias").try_for_each(|alias| writeln!(aliases, "alias {alias} {}", module.name))?;
        }
        root.write(&format!("{folder}/modules.dep"), 0o644, needs)?;
        root.write(&format!("{folder}/modules.alias"), 0o644, aliases)?;
        let options: String = self.asked.iter().map(|line| format!("options {line}\n")).collect();
        root.write("etc/modprobe.d/lenslet.conf", 0o644, options)?;
        root.write(paths::MODULES, 0o644, self.asked.iter().map(|line| name_in(line)).collect::<Vec<_>>().join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_matched_whole() {
        let is_taken = |path: &str| is_usual(&format!("/cache/usr/lib/modules/6.12/kernel/{path}.ko.xz"));
        assert!(["drivers/media/usb/uvc/uvcvideo", "drivers/net/ethernet/intel/igc/igc"].into_iter().all(is_taken));
        let others = ["drivers/dma-buf/heap", "drivers/net/ethernet/intel/ice/ice", "sound/soc/x", "drivers/gpu/x"];
        assert!(!others.into_iter().any(is_taken));
    }
}
