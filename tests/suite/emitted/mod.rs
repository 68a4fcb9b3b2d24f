//! The emitted code: its layouts, its API and its text.

mod examples;
mod interface;
mod layouts;
mod work;
