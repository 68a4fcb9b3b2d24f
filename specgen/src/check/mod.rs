//! Compares the backends on the same requests.
