//! Forests, dense algebra and nearest neighbours.
