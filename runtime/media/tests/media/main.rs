//! Inputs and outputs as a user meets them: real files, pipes, sockets and ffmpeg.

mod allocation;
mod json_lines;
mod mjpeg;
mod network;
mod pictures_in;
mod recording;
mod support;
mod y4m;
