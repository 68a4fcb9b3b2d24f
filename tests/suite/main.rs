//! Every suite, in one binary so that it links once.

mod doors;
mod emitted;
mod front;
mod layers;
mod models;
mod numbers;
mod packs;
mod proof;
mod streams;
mod text;
