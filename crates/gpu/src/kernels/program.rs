//! A set of kernels that is compiled, cached and loaded as one.

use super::declare::PRELUDE;
use super::records;
use crate::driver::cache::Entry;
use crate::driver::compiler::{Compiled, Compiler};
use crate::driver::context::Context;
use crate::driver::module::Module;
use crate::error::Result;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::Arc;

/// A file of CUDA source.
#[derive(Clone, Copy)]
pub struct SourceFile {
    /// Its name, which no other has.
    pub name: &'static str,
    /// Its content.
    pub text: &'static str,
}

/// The [`SourceFile`] of this name, beside the calling file.
macro_rules! source_file {
    ($name:literal) => {
        $crate::kernels::program::SourceFile { name: $name, text: include_str!($name) }
    };
}

pub(crate) use source_file;

/// The functions that every program may call. These files hold no kernel.
const LIBRARY: [SourceFile; 3] =
    [source_file!("common.cu"), source_file!("cells.cu"), source_file!("survey.cu")];

/// The kernels of one codec, or those that belong to none.
pub struct Program {
    /// The codec's name, or `general`.
    pub name: &'static str,
    /// Gives the CUDA source of the program's own constants and records.
    pub(crate) declarations: fn() -> String,
    /// Each file comes after those that it uses.
    pub(crate) files: &'static [SourceFile],
}

/// A kernel that works on tasks of type `T`.
pub(crate) struct Kernel<T> {
    pub(crate) program: &'static Program,
    pub(crate) name: &'static CStr,
    task: PhantomData<T>,
}

impl Program {
    pub(crate) const fn kernel<T>(&'static self, name: &'static CStr) -> Kernel<T> {
        Kernel { program: self, name, task: PhantomData }
    }

    /// All files of the program, the shared ones first.
    pub fn files(&self) -> impl Iterator<Item = SourceFile> {
        LIBRARY.iter().chain(self.files).copied()
    }

    fn source(&self) -> String {
        let mut source = [PRELUDE, &records::constants(), records::RECORDS].concat();
        source += &(self.declarations)();
        source.extend(self.files().map(|file| format!("#line 1 \"{}\"\n{}", file.name, file.text)));
        source
    }

    /// Compiles the kernels for a compute capability, such as 90 for 9.0. This needs no GPU.
    pub fn compile(&self, capability: u32) -> Result<Compiled> {
        Compiler::new(capability)?.compile(&self.source())
    }

    /// Loads the kernels from the cache, or else compiles them and puts them there.
    pub(crate) fn load(&self, context: &Arc<Context>) -> Result<Module> {
        let (compiler, source) = (Compiler::new(context.capability()?)?, self.source());
        let entry = Entry::new(self.name, compiler.identity()? + &source);
        if let Some(image) = entry.as_ref().and_then(Entry::read)
            && let Ok(module) = Module::load(context, &image)
        {
            return Ok(module);
        }
        let image = compiler.compile(&source)?.image;
        // A folder that is read-only or full costs only the time to compile again.
        let _ = entry.map(|entry| entry.write(&image));
        Module::load(context, &image)
    }
}
