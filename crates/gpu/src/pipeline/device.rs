//! What both slots of the pipeline use.

use crate::driver::context::Context;
use crate::driver::module::Module;
use crate::driver::stream::{Event, Stream};
use crate::error::Result;
use crate::kernels::general::GENERAL;
use crate::kernels::program::Program;
use crate::lock::lock;
use amric_backend::Cpu;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub(super) struct Device {
    pub(super) context: Arc<Context>,
    /// The host threads that feed the device.
    pub(super) cpu: Cpu,
    /// The stream on which raw values cross between host and device.
    pub(super) link: Stream,
    /// Held while one batch queues its copies on the link.
    pub(super) turn: Mutex<()>,
    /// The start of the current call, if that is being timed.
    pub(super) origin: Option<Event>,
    modules: Mutex<BTreeMap<&'static str, Arc<Module>>>,
}

impl Device {
    pub(super) fn open(index: usize, threads: usize) -> Result<Self> {
        let context = Context::open(index)?;
        let device = Self {
            cpu: Cpu::new(threads)?,
            link: Stream::new(&context)?,
            turn: Mutex::default(),
            origin: None,
            modules: Mutex::default(),
            context,
        };
        // A missing or unsuitable compiler should show now, and not in the middle of a write.
        device.module(&GENERAL)?;
        Ok(device)
    }

    /// A program's kernels, which are loaded when they are first needed.
    pub(super) fn module(&self, program: &Program) -> Result<Arc<Module>> {
        let mut modules = lock(&self.modules);
        if !modules.contains_key(program.name) {
            modules.insert(program.name, Arc::new(program.load(&self.context)?));
        }
        Ok(modules[program.name].clone())
    }
}
