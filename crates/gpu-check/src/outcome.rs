//! How a check fails.

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn ensure(holds: bool, message: impl FnOnce() -> String) -> Result {
    if holds { Ok(()) } else { Err(message().into()) }
}
