//! Hashes and digests.
