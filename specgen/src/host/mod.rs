//! Shells around the generated function, for Arrow, C and Python.
