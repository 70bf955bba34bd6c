//! The kernels under NVIDIA's compiler, and the checks on the stand-in driver in `tests/cuda`.

mod cache;
mod counts;
mod nvrtc;
mod sabotage;
mod stand_in;
mod support;
