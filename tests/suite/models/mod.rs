//! Models and their kernels.
