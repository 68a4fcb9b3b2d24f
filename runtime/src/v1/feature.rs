//! Generated code that needs a feature stands inside that feature's macro, so that without it
//! the build gives one error, which names it.

#[rustfmt::skip] // It would indent the inner macros further each time.
macro_rules! gate {
    ($d:tt $feature:literal, $name:ident, $exported:ident) => {
        #[cfg(feature = $feature)]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $exported {
            ($d($d item:tt)*) => { $d($d item)* };
        }

        #[cfg(not(feature = $feature))]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $exported {
            ($d($d item:tt)*) => {
                ::core::compile_error!(::core::concat!(
                    "this query needs the `",
                    $feature,
                    "` feature of `specgen-runtime`: ",
                    "run `cargo add specgen-runtime --features ",
                    $feature,
                    "`",
                ));
            };
        }

        pub use $exported as $name;
    };
}

gate!($ "arrow", arrow, __specgen_v1_arrow);
gate!($ "digest", digest, __specgen_v1_digest);
gate!($ "phf", phf, __specgen_v1_phf);
gate!($ "serde", serde, __specgen_v1_serde);
gate!($ "series", series, __specgen_v1_series);
gate!($ "unicode", unicode, __specgen_v1_unicode);
