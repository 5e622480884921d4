//! Devices, by the words that options and records have for them.

use super::Engine;
use crate::Result;

/// An engine on `auto`, `cpu`, `gpu`, or the GPU whose name holds this text, in any letter case.
pub fn engine_on(device: &str) -> Result<Engine> {
    match device.to_ascii_lowercase().as_str() {
        "auto" => Engine::auto(),
        "cpu" => Ok(Engine::cpu()),
        "gpu" => Engine::gpu(),
        _ => Engine::named(device),
    }
}
