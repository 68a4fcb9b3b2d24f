//! The command line, the builder and the backends, as a user meets them.
