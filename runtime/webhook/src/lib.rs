//! Internal to Lenslet: calling a web address.
