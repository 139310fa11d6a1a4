//! Dividing a picture into small regions of like colour.
