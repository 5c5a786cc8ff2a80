//! The templates and queries are embedded by the folder, so a change in either has to rebuild the crate.

fn main() {
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rerun-if-changed=queries");
}
