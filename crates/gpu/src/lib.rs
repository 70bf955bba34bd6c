//! CUDA behind the interface of `amric-backend`, with the CPU's bytes. CUDA is loaded at run time,
//! so no build needs a toolkit. This crate is a part of `amric`, which re-exports what is stable.
//!
//! Each module uses only those above it:
//!
//! | Modules | Their job |
//! |---|---|
//! | `error`, `lock`, `driver` | The driver and the compiler, behind owning types |
//! | `kernels` | The CUDA source that all codecs share |
//! | `pipeline` | Batches, buffers, streams and transfers |
//! | `codec` | The trait of a codec, and the steps before and after its kernels |
//! | A folder for each codec | Its kernels, and what the host does between them |
//! | `table`, `dispatch` | What the device can run, and which job goes where |
//! | `benchmark`, `cuda` | The back end |

mod benchmark;
mod codec;
mod cuda;
mod dispatch;
mod driver;
mod error;
mod fast;
mod kernels;
mod lock;
mod mgard;
mod pipeline;
mod table;
mod zfp;

pub use cuda::Cuda;
pub use driver::memory::DeviceMemory;
#[doc(hidden)]
pub use table::programs;
