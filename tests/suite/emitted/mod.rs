//! The generated API, the layouts and the emitted text.
