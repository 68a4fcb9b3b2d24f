#![allow(missing_docs)]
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
