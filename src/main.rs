fn main() -> std::process::ExitCode {
    sasscope::run()
}
