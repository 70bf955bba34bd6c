//! `amric completions` and `amric man`, both made from the one definition of the arguments.

use crate::failure::Outcome;
use crate::report::write;
use amric::internal::{Staging, make_folder};
use std::path::{Path, PathBuf};

/// Print the script that completes amric's arguments in a shell
#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut arguments: clap::Command) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut arguments, "amric", &mut script);
        write(&String::from_utf8_lossy(&script))
    }
}

/// Write a man page for each command into a folder
#[derive(clap::Args)]
pub struct Man {
    /// The folder, such as ~/.local/share/man/man1. It is created if need be
    folder: PathBuf,
    /// Replace existing pages
    #[arg(long)]
    force: bool,
}

impl Man {
    pub fn run(self, arguments: clap::Command) -> Outcome {
        make_folder(&self.folder)?;
        let mut command = arguments.disable_help_subcommand(true);
        command.build();
        write_pages(&command, &self.folder, self.force)
    }
}

fn write_pages(command: &clap::Command, folder: &Path, force: bool) -> Outcome {
    let page = clap_mangen::Man::new(command.clone());
    let page = page.source(concat!("amric ", env!("CARGO_PKG_VERSION")));
    Staging::write_file(&folder.join(page.get_filename()), None, force, |file| page.render(file))?;
    let mut shown = command.get_subcommands().filter(|inner| !inner.is_hide_set());
    shown.try_for_each(|inner| write_pages(inner, folder, force))
}
