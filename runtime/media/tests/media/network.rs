//! Cameras of our own, on loopback.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use lenslet_core::{Error, Pace, Reading};
use lenslet_kernels::Size;
use lenslet_media::read::{Options, Reader};

use crate::support::*;

/// Only so that a test which has failed also ends.
const PATIENCE: Duration = Duration::from_secs(60);

/// Hands each of the first `connections` to `talk`, in turn. Returns the host and port.
fn serve(connections: usize, talk: impl Fn(usize, TcpStream) -> io::Result<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for (number, client) in listener.incoming().take(connections).enumerate() {
            let client = client.unwrap();
            client.set_read_timeout(Some(PATIENCE)).unwrap();
            // The client hangs up when it likes.
            let _ = talk(number, client);
        }
    });
    host
}

fn request(client: &TcpStream) -> String {
    let lines = BufReader::new(client).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn keep_silent(mut client: TcpStream) -> io::Result<()> {
    io::copy(&mut client, &mut io::sink()).map(drop)
}

fn send_mjpeg(client: &mut TcpStream, level: u8) -> io::Result<()> {
    write!(client, "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=next\r\n\r\n")?;
    let jpeg = flat_jpeg(level);
    (0..60).try_for_each(|_| {
        write!(client, "--next\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", jpeg.len())?;
        client.write_all(&[&jpeg[..], b"\r\n"].concat())
    })
}

/// Reads until a frame of about this brightness comes.
fn await_level(reader: &mut dyn Reader, level: u8) -> Result<Size, Error> {
    let (mut frame, start) = (raw_frame(), Instant::now());
    while start.elapsed() < PATIENCE {
        match reader.read(&mut frame)? {
            Reading::Aged(_) if samples(&frame)[0].abs_diff(level) <= 2 => return Ok(frame.layout().size),
            reading => assert!(matches!(reading, Reading::Aged(_) | Reading::NotYet), "{reading:?}"),
        }
    }
    panic!("no frame of level {level} came");
}

fn impatient() -> Options {
    Options { stall: Duration::from_millis(300), ..Options::default() }
}

#[test]
fn http_frames_resume_after_a_hang_up_and_a_stall() {
    if lacks_ffmpeg() {
        return;
    }
    let host = serve(20, |number, mut client| {
        request(&client);
        send_mjpeg(&mut client, [50, 100, 150][number.min(2)])?;
        if number == 0 { Ok(()) } else { keep_silent(client) }
    });
    let options = impatient();
    let mut reader = open(format!("http://{host}/video"), &options).unwrap();
    assert_eq!((reader.pace(), reader.length()), (Pace::Live, None));
    for level in [50, 100, 150] {
        assert_eq!(await_level(&mut *reader, level), Ok(Size::new(33, 17)));
    }
    options.stop.request();
    assert_eq!(reader.read(&mut raw_frame()), Ok(Reading::End));
}

/// Uncompressed RTP video (RFC 4175) of 2x1 pixels, on the RTSP connection itself.
fn talk_rtsp(mut client: TcpStream) -> io::Result<()> {
    const DESCRIPTION: &str = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 raw/90000\r\n\
        a=fmtp:96 sampling=YCbCr-4:2:2; width=2; height=1; depth=8\r\na=control:video\r\n";
    loop {
        let request = request(&client);
        let number = request.lines().find(|line| line.starts_with("CSeq")).ok_or(io::ErrorKind::UnexpectedEof)?;
        let rest = match request.split(' ').next() {
            Some("DESCRIBE") => format!("Content-Length: {}\r\n\r\n{DESCRIPTION}", DESCRIPTION.len()),
            Some("SETUP") if !request.contains("RTP/AVP/TCP") => return Ok(()),
            Some("SETUP") => "Session: 1\r\nTransport: RTP/AVP/TCP;interleaved=0-1\r\n\r\n".into(),
            _ => "\r\n".into(),
        };
        write!(client, "RTSP/1.0 200 OK\r\n{number}\r\n{rest}")?;
        if request.starts_with("PLAY") {
            break;
        }
    }
    for frame in 1..100_u16 {
        let (sequence, time) = (frame.to_be_bytes(), (3600 * u32::from(frame)).to_be_bytes());
        let (rtp, line) =
            ([&[0x80, 0x80 | 96][..], &sequence, &time, &[0, 0, 0, 1]].concat(), [0, 0, 0, 4, 0, 0, 0, 0]);
        client.write_all(&[&[b'$', 0, 0, 24][..], &rtp, &line, &[128, 77, 128, 77]].concat())?;
    }
    keep_silent(client)
}

#[test]
fn rtsp_goes_over_tcp_and_may_be_absent_at_first() {
    if lacks_ffmpeg() {
        return;
    }
    let host = serve(20, |number, client| if number == 0 { Ok(()) } else { talk_rtsp(client) });
    let mut reader = open(format!("rtsp://{host}/main"), &impatient()).unwrap();
    assert_eq!(await_level(&mut *reader, 77), Ok(Size::new(2, 1)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_password_is_not_among_the_arguments_of_ffmpeg() {
    if lacks_ffmpeg() {
        return;
    }
    let host = serve(20, |_, client| talk_rtsp(client));
    let mut reader = open(format!("rtsp://me:it's-s3cret@{host}/main"), &Options::default()).unwrap();
    assert_eq!(await_level(&mut *reader, 77), Ok(Size::new(2, 1)));
    let read = |path: &str| std::fs::read_to_string(path).unwrap();
    let arguments = read(&format!("/proc/{}/cmdline", read("/proc/thread-self/children").trim()));
    assert!(arguments.starts_with("ffmpeg") && !arguments.contains("s3cret"), "{arguments}");
}

#[test]
fn what_no_retry_can_mend_is_an_error() {
    if lacks_ffmpeg() {
        return;
    }
    let host = serve(20, |_, mut client| {
        request(&client);
        send_mjpeg(&mut client, 0)
    });
    let failure = |options| {
        let mut reader = open(format!("http://me:s3cret@{host}/"), &options).unwrap();
        await_level(&mut *reader, 0).unwrap_err().to_string()
    };
    let message = failure(Options { max_size: Size::new(8, 8), ..impatient() });
    assert!(message.starts_with("http://me:***@127.0.0.1") && message.contains("over the limit"), "{message}");
    let message = failure(Options { ffmpeg_args: vec!["-nonsense".into(), "1".into()], ..impatient() });
    assert!(message.contains("nonsense"), "{message}");
    let mut mistyped = open(format!("rtps://me:s3cret@{host}/"), &impatient()).unwrap();
    let message = await_level(&mut *mistyped, 0).unwrap_err().to_string();
    assert!(message.contains("check the address") && !message.contains("s3cret"), "{message}");
}

struct Log(Mutex<Vec<String>>);

impl log::Log for Log {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

#[test]
fn a_password_reaches_the_camera_but_not_the_log() {
    static LOG: Log = Log(Mutex::new(Vec::new()));
    let name = "network::a_password_reaches_the_camera_but_not_the_log";
    if lacks_ffmpeg() || !is_alone(name, |test| _ = test.env("CAMERA_PASSWORD", "s3c@ret/")) {
        return;
    }
    log::set_logger(&LOG).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    let (requests, seen) = mpsc::channel();
    let host = serve(20, move |number, mut client| {
        let request = request(&client);
        if number < 2 {
            return write!(client, "HTTP/1.0 503 Busy\r\n\r\n");
        }
        if !request.contains("Authorization") {
            return write!(client, "HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"camera\"\r\n\r\n");
        }
        let _ = requests.send(request);
        send_mjpeg(&mut client, 50)
    });
    let options = Options { ffmpeg_args: vec!["-user_agent".into(), "pole-7".into()], ..impatient() };
    let mut reader = open(format!("http://me:${{CAMERA_PASSWORD}}@{host}/video"), &options).unwrap();
    await_level(&mut *reader, 50).unwrap();

    let request = seen.recv().unwrap();
    assert!(request.contains("Basic bWU6czNjQHJldC8=") && request.contains("pole-7"), "{request}");
    let log = LOG.0.lock().unwrap();
    assert!(matches!(&log[..], [out, back] if out.contains("5XX") && back.contains("frames are coming")), "{log:?}");
    assert!(!log.concat().contains("s3c"), "{log:?}");
}
