//! Where things are in an image's file system.

/// This program.
pub const INIT: &str = "/init";
/// The keeper of the firmware's slots.
pub const KEEPER: &str = "/usr/bin/lenslet-keeper";
/// What the keeper fills an empty data partition with.
pub const FACTORY: &str = "/factory";
/// The board's name. It tells an image from any other Linux.
pub const MARKER: &str = "/etc/lenslet-image";
/// The signature of the disk that the image is on, in decimal.
pub const SIGNATURE: &str = "/etc/lenslet/signature";
/// When the image was built, in seconds since 1970.
pub const BUILT: &str = "/etc/lenslet/built";
/// The ssh keys that it was built with, one on each line.
pub const KEYS: &str = "/etc/lenslet/keys";
/// The box's name, unless the card gives one.
pub const HOSTNAME: &str = "/etc/hostname";
/// Kernel modules to load whatever the hardware, one on each line.
pub const MODULES: &str = "/etc/modules";
