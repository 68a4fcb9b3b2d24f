//! Arithmetic, maths and the casts of numbers.
