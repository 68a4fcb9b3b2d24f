#![allow(missing_docs)]
pub mod compile {
    pub use specgen::compile::Compiled;
    use specgen::{Error, Result, db::Db, front::Prepared, options::Options};
    pub fn compile(_: &Db, _: &Prepared, _: &Options) -> Result<Compiled> {
        Err(Error::refused("the compiler is not connected"))
    }
    pub fn on_big_stack<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
pub mod backend {
    use specgen::{
        Error, Result, check::Answer, compile::Compiled, front::Prepared, options::Options,
        value::Value,
    };
    pub struct Unit;
    impl Unit {
        pub fn new(_: &Prepared, _: &Compiled, _: &Options) -> Result<Self> {
            Err(Error::refused("the compiled backend is not connected"))
        }
    }
    pub fn run_many(_: &[(&Unit, &[Vec<Value>])]) -> Result<Vec<Vec<Answer>>> {
        Ok(Vec::new())
    }
}
