use specgen_macros::specialize;

specialize!(
    "SELECT age,
            age + FROM __THIS__",
    input = "age INTEGER"
);
specialize!("SELECT abs(age) FROM __THIS__");
specialize!("SELECT age FROM __THIS__ LIMIT 1", input = "age INTEGER");
specialize!("SELECT age * random() FROM __THIS__", input = "age INTEGER");
specialize!("SELECT age FROM __THIS__ WHERE age > 17", input = "age INTEGER", shape = map);

fn main() {}
