//! Which emitted code this runtime serves.

#[rustfmt::skip] // It would indent the inner macro further each time.
macro_rules! interface {
    ($d:tt $name:tt) => {
        /// What emitted code knows this runtime by.
        pub const INTERFACE: &str = $name;

        /// Stands around all emitted code, which names the runtime that it was emitted for. For any
        /// other, the code is left out, so that there is one error.
        ///
        /// Its name and its arguments must never change.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! emitted_for {
            ($name; $d($d item:tt)*) => { $d($d item)* };
            ($d other:literal; $d($d item:tt)*) => {
                ::core::compile_error!(::core::concat!(
                    "this code was emitted for specgen-runtime ",
                    $d other,
                    ", and this is ",
                    $name,
                    ": emit it again, with a specgen of the same version as specgen-runtime",
                ));
            };
        }
    };
}

// The crate's version, then a number to raise when `__v1` changes what emitted code must say, or a
// query for a pack is compiled to other instructions.
interface!($ "0.1.0+7");

#[cfg(test)]
mod tests {
    #[test]
    fn the_interface_changes_with_the_version() {
        let version = super::INTERFACE.split_once('+').map(|(version, _)| version);
        assert_eq!(version, Some(env!("CARGO_PKG_VERSION")));
    }
}
