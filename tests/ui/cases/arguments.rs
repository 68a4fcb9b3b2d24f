use specgen_macros::specialize;

specialize!("SELECT 1 FROM __THIS__", static = "stats.csv");
specialize!("SELECT 1 FROM __THIS__", statcs = "stats.csv");
specialize!("SELECT 1 FROM __THIS__", input = "a INTEGER", input = "b INTEGER");
specialize!("SELECT 1 FROM __THIS__", file = "query.sql");
specialize!("SELECT 1 FROM __THIS__", input = 1);
specialize!("SELECT 1 FROM __THIS__", shape = several);
specialize!(include_str!("query.sql"));
specialize!(name = features);

fn main() {}
