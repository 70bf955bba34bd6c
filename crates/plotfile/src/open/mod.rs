//! Opens a folder: reads its text, and checks that its files hold what the text promises.

pub mod difference;
mod fabs;
mod fewer_fields;
pub mod folder;
pub mod kind;
mod listing;
pub mod mesh;
pub mod particles;
mod search;
