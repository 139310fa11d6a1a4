//! Inputs and outputs as a user meets them: real files, pipes, sockets and ffmpeg.

mod allocation;
mod json_lines;
mod mjpeg;
mod network;
mod npy;
mod outages;
mod pictures_in;
mod pictures_out;
mod recording;
mod support;
mod video;
mod y4m;
