//! Firmware with console.
