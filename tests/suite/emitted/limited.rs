//! Part of the program that `work.rs` builds: a call's first request sets the limit of work.

macro_rules! wrap {
    (@ $($function:ident($requests:ty, $all:expr)),+) => {$(
        pub fn $function<'a>(
            requests: &$requests,
            arena: &'a mut specgen_runtime::Arena,
        ) -> impl crate::driver::Reply + use<'a> {
            let all: &[RowIn] = $all(requests);
            arena.set_work_limit(all.first().map_or(0, |request| request.steps));
            query::$function(requests, arena)
        }
    )+};
    ($row:ty) => {
        wrap!(@ run_one($row, std::slice::from_ref), run([$row], std::convert::identity));
        wrap!(@ run_each([$row], std::convert::identity));
    };
}
