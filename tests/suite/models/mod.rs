//! Models: their files, their kernels, and those that are written as SQL.

mod calls;
mod files;
mod kernels;
