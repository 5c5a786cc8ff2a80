//! Page loads in real Chromium, each as a first-time visitor.

pub mod chromium;
mod credentials;
pub mod events;
pub mod tab;
