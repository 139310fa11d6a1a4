//! Reading and writing video, pictures and records. Internal to Lenslet: nothing here is promised to last.
