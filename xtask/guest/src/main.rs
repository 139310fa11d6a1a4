//! The first process of the virtual machine that `cargo xtask trial` starts. It uses the firmware as a person would:
//! through its flags, its files and its log.

#[cfg(target_os = "linux")]
mod trial;

fn main() -> std::process::ExitCode {
    // It mounts file systems and loads drivers, which must never happen on a real machine.
    #[cfg(target_os = "linux")]
    if std::process::id() == 1 {
        trial::run();
    }
    eprintln!("this program runs only inside `cargo xtask trial`");
    std::process::ExitCode::FAILURE
}
