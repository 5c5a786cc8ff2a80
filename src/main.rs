fn main() -> std::process::ExitCode {
    coalmine::run()
}
