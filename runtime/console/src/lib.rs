//! Internal to Lenslet: the page and the HTTP API of a running firmware.
