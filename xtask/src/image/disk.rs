//! The FAT partition's files, and the image around them.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::Command,
};

use anyhow::{Context, Result};
use lenslet::Error;
use lenslet_init::{
    card,
    table::{BOOT, SECTOR_BYTES, Table},
};

use super::{
    boot::{Boot, Method},
    debian::{Debian, RELEASE},
    root::Root,
};
use crate::{
    process::{self, is_on_path},
    sources,
    tools::Tool,
    vm::files_under,
};

pub(super) const MTOOLS: Tool = Tool {
    purpose: "to write a FAT partition without root",
    packages: &["mtools"],
    is_present: || is_on_path("mcopy"),
};

/// For the partition's own tables, and for what editors leave beside the settings.
const RESERVE_BYTES: u64 = 4 << 20;

/// Puts the partition's files in `folder`.
pub(super) fn gather(folder: &Path, boot: &Boot, root: &Root<'_>) -> Result<()> {
    let (debian, command_line) = (root.debian, boot.command_line());
    let write = |name: &str, content: &[u8]| sources::update(&folder.join(name), content).map(drop);
    let copy = |name: &str, file: &Path| {
        let content = fs::read(file).with_context(|| format!("Debian's packages have no {}", file.display()))?;
        anyhow::Ok(write(name, &content)?)
    };
    write(card::FILE, &root.site.card)?;
    copy("vmlinuz", &debian.path(&format!("boot/vmlinuz-{}", debian.kernel)))?;
    root.write(&folder.join("initrd"))?;

    let unused = if boot.method == Method::Uefi {
        let uefi = debian.architecture.uefi;
        let loader = debian.path(&format!("usr/lib/systemd/boot/efi/systemd-boot{uefi}.efi"));
        copy(&format!("EFI/BOOT/BOOT{}.EFI", uefi.to_uppercase()), &loader)?;
        write("loader/loader.conf", b"default lenslet.conf\ntimeout 0\neditor no\n")?;
        let entry = format!("title Lenslet\nlinux /vmlinuz\ninitrd /initrd\noptions {command_line}\n");
        write("loader/entries/lenslet.conf", entry.as_bytes())?;
        "raspi-firmware "
    } else {
        let trees: Vec<_> = boot.device_trees.iter().map(|tree| tree.rsplit('/').next().unwrap_or(tree)).collect();
        trees.iter().zip(&boot.device_trees).try_for_each(|(name, tree)| copy(name, &debian.device_tree(tree)))?;
        boot.firmware.iter().try_for_each(|name| copy(name, &debian.path("usr/lib/raspi-firmware").join(name)))?;
        let chosen = if let [only] = trees[..] { format!("device_tree={only}\n") } else { String::new() };
        let usual = "arm_64bit=1\nenable_uart=1\nupstream_kernel=1\nkernel=vmlinuz\ninitramfs initrd followkernel\n";
        write("config.txt", format!("{usual}{chosen}").as_bytes())?;
        write("cmdline.txt", format!("{command_line}\n").as_bytes())?;
        "systemd-boot-efi "
    };

    let packages: Vec<_> = debian.packages.lines().filter(|line| !line.starts_with(unused)).collect();
    let notice = format!(include_str!("licences.txt"), env!("CARGO_PKG_VERSION"), RELEASE, packages.join("\n"));
    write("licences/README.txt", notice.replace('\n', "\r\n").as_bytes())?;
    write("licences/Cargo.lock", &sources::read("Cargo.lock")?)?;
    licences(debian, &packages)?.iter().try_for_each(|(name, file)| copy(&format!("licences/{name}.txt"), file))
}

/// Each package's notice, and the texts that those refer to.
fn licences(debian: &Debian, packages: &[&str]) -> Result<Vec<(String, std::path::PathBuf)>> {
    let names = packages.iter().filter_map(|line| line.split(' ').next());
    let notices = names.map(|name| (name.into(), debian.path(&format!("usr/share/doc/{name}/copyright"))));
    let texts = files_under(&debian.path("usr/share/common-licenses"))?.into_iter();
    Ok(notices
        .chain(texts.filter_map(|file| Some((format!("common/{}", file.file_name()?.display()), file))))
        .collect())
}

/// Makes `image` of the files in `folder`.
pub(super) fn write(image: &Path, folder: &Path, signature: u32) -> Result<()> {
    let sizes = files_under(folder)?.into_iter().map(|file| Ok(file.metadata()?.len()));
    let excess = (sizes.sum::<Result<u64>>()? + RESERVE_BYTES).saturating_sub(BOOT.bytes());
    if excess > 0 {
        let remedy = "leave out a --file, and copy it to /data over ssh";
        return Err(Error::input(format!("the image is {} MB too large; {remedy}", excess.div_ceil(1_000_000))).into());
    }
    let mut file = File::create(image)?;
    file.write_all(&Table::new(signature).0)?;
    file.set_len(BOOT.offset_bytes() + BOOT.bytes())?;

    let [start, sectors] = [BOOT.offset_bytes(), BOOT.bytes()].map(|bytes| (bytes / SECTOR_BYTES).to_string());
    let shape = ["-F", "-c", "2", "-h", "64", "-s", "32", "-T", &sectors, "-H", &start];
    process::run(mtools("mformat", image).args(shape).args(["-v", "LENSLET", "::"]))?;
    let files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    process::run(mtools("mcopy", image).args(["-s", "-Q"]).args(files).arg("::"))
}

/// One of mtools' programs, at work on the FAT partition of `image`.
pub(super) fn mtools(program: &str, image: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg("-i").arg(format!("{}@@{}", image.display(), BOOT.offset_bytes()));
    command
}
