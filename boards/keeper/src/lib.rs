//! Internal to Lenslet: the slots of a box, and the trial of new firmware.
