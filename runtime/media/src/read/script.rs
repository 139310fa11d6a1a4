//! Giving ffmpeg an address without showing it in the list of processes: as a script for `concat`, on standard input.
//!
//! What `concat` opens gets its options from the script alone, and its decoder gets them from the command line alone. So
//! each option must be known to be one or the other.

use std::io::{self, PipeReader, Write};

/// What ffmpeg is given in place of the address.
pub(super) const INPUT: &str = "pipe:0";
/// What these schemes use. A pipe's script may use no other.
const PROTOCOLS: &str = "pipe,http,https,httpproxy,tcp,tls,udp,rtp,srtp,crypto,data";
const SCHEMES: &str = "rtsp rtsps http https";
/// Any pipe takes this much before it has a reader.
const MAX_BYTES: usize = 4096;

const OF_CONNECTION: &str = "allowed_media_types auth_type buffer_size ca_file cafile cert_file cookies headers \
    http_proxy icy key_file max_port max_redirects method min_port multiple_requests reconnect reconnect_at_eof \
    reconnect_delay_max reconnect_on_http_error reconnect_on_network_error reconnect_streamed recv_buffer_size referer \
    reorder_queue_size rtsp_flags rtsp_transport rw_timeout seekable tcp_nodelay timeout tls_verify user_agent verifyhost";
/// Both `concat` and what it opens are demuxers.
const OF_DEMUXERS: &str =
    "analyzeduration avioflags fflags fpsprobesize max_delay probesize use_wallclock_as_timestamps";
const OF_DECODER: &str = "c:v codec:v err_detect flags flags2 hwaccel hwaccel_device hwaccel_output_format lowres \
    skip_frame skip_loop_filter thread_queue_size thread_type threads vcodec";

pub(super) struct Script<'a> {
    text: String,
    /// They go before `-i`.
    pub(super) arguments: Vec<&'a str>,
}

impl<'a> Script<'a> {
    /// One that does what `options` and `-i address` would, or why there is none.
    pub(super) fn new(scheme: &str, address: &str, options: &[&'a str]) -> Result<Self, String> {
        let is_among = |names: &str, name: &str| names.split(' ').any(|known| known == name);
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        if !is_among(SCHEMES, scheme) {
            return Err("only RTSP and HTTP addresses can be hidden".into());
        }
        let mut text = format!("file {}\n", quoted(address));
        let mut arguments = vec!["-f", "concat", "-safe", "0", "-auto_convert", "0", "-protocol_whitelist", PROTOCOLS];
        for pair in options.chunks(2) {
            let name = pair[0].strip_prefix('-').unwrap_or_default();
            let is_of = |names| is_among(names, name) || is_among(OF_DEMUXERS, name);
            let (&[_, value], true) = (pair, is_of(OF_CONNECTION) || is_of(OF_DECODER)) else {
                return Err(format!("`-{name}` in `ffmpeg_args` works only on its command line"));
            };
            text.extend(is_of(OF_CONNECTION).then(|| format!("option {name} {}\n", quoted(value))));
            arguments.extend(pair.iter().filter(|_| is_of(OF_DECODER)));
        }
        if text.len() > MAX_BYTES || address.contains(char::is_control) {
            return Err("the address is too long, or is not one line".into());
        }
        Ok(Self { text, arguments })
    }

    /// For ffmpeg's standard input.
    pub(super) fn pipe(&self) -> io::Result<PipeReader> {
        let (reader, mut writer) = io::pipe()?;
        writer.write_all(self.text.as_bytes()).map(|()| reader)
    }
}

/// What ffmpeg said, without what is only about the script.
pub(super) fn without_script(words: &str) -> &str {
    let words = words.strip_prefix(INPUT).map_or(words, |rest| rest.trim_start_matches([':', ' ']));
    if words.starts_with("Impossible to open") { "" } else { words }
}

#[test]
fn each_option_goes_where_it_works_or_there_is_no_script() {
    let options = ["-rtsp_transport", "udp", "-fflags", "nobuffer", "-threads", "1"];
    let script = Script::new("rtsp", "rtsp://me:it's@camera", &options).unwrap();
    assert_eq!(
        script.text,
        "file 'rtsp://me:it'\\''s@camera'\noption rtsp_transport 'udp'\noption fflags 'nobuffer'\n"
    );
    assert!(script.arguments.ends_with(&[PROTOCOLS, "-fflags", "nobuffer", "-threads", "1"]));
    assert!(Script::new("http", "http://camera", &["-f", "mjpeg"]).is_err_and(|why| why.contains("`-f`")));
    assert!(Script::new("http", "http://camera", &["-timeout"]).is_err());
    assert!(Script::new("http", "http://camera\nfile other", &[]).is_err());
}
