use specgen_macros::specialize;

specialize!(file = "/missing.sql");
specialize!("SELECT age FROM __THIS__", input = "age INTEGER", statics = "/missing.parquet");
specialize!(
    "SELECT fee FROM __THIS__ JOIN (VALUES (1, 10), (1, 20)) AS fees(plan, fee) USING (plan)",
    input = "plan INTEGER"
);
specialize!("SELECT age FROM __THIS__", input = "age INTEGER", fingerprint = "0000");

fn main() {}
