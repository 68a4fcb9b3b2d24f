//! Part of the programs that `examples.rs` and `../packs` build: it fails if a warm call allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// What `work` gives, and how often it allocated.
pub fn allocations<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = ALLOCATIONS.get();
    (work(), ALLOCATIONS.get() - before)
}

/// Functions like those of the module `query`, which make each call twice and count the second.
macro_rules! wrap {
    (@ all $request:ty, $row:ty $(, $data:ident)?) => {
        wrap!(@ run_one($request $(, $data)?));
        wrap!(@ run([$row] $(, $data)?));
        wrap!(@ run_each([$row] $(, $data)?));
    };
    (@ $function:ident($requests:ty $(, $data:ident)?)) => {
        pub fn $function<'a>(
            $($data: &'a Data,)?
            requests: &$requests,
            arena: &'a mut specgen_runtime::Arena,
        ) -> impl crate::driver::Reply + use<'a> {
            let held = arena.capacity();
            let (_, cold) = crate::wrapper::allocations(|| drop(query::$function($($data,)? requests, arena)));
            assert_eq!(cold > 0, arena.capacity() > held, "only the arena's growth allocates");
            let (reply, warm) = crate::wrapper::allocations(move || query::$function($($data,)? requests, { arena }));
            assert_eq!(warm, 0, "a warm `{}` allocates", stringify!($function));
            reply
        }
    };
    (several $row:ty $(, $data:ident)?) => {
        wrap!(@ all [$row], $row $(, $data)?);
    };
    ($row:ty $(, $data:ident)?) => {
        wrap!(@ all $row, $row $(, $data)?);
    };
}
