//! `specgen build --target python`.

mod stubs;
mod tag;
mod wheel;

use std::path::Path;

use specgen_emit::{Description, Emitted};
use specgen_ir::error::Result;
use specgen_ir::options::Shape;

pub(super) use self::wheel::remove_others as remove_other_wheels;
use super::shell::{Product, Shell, rename_repeats};
use crate::query::Session;

/// Keywords, and the likely names of a query that the module's own imports or Python's built-in
/// modules would take.
const RESERVED: &str = "False None True and as assert async await break class continue def del \
    elif else except finally for from global if import in is lambda nonlocal not or pass raise \
    return try while with yield datetime decimal math numbers select sys time uuid";

pub(super) fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').any(|word| word == name)
}

/// The columns that a module takes and gives.
pub(crate) fn describe(session: &Session, is_pandas: bool) -> Description {
    let mut description = Description::by_name(&session.compiled.program, session.options);
    rename_repeats(&mut description.row_out, str::to_owned);
    description.is_pandas = is_pandas;
    description.splits = session.prepared.splits.clone();
    if let Some(stream) = &session.compiled.program.stream {
        let (inputs, outline) = (&session.compiled.program.inputs, &session.compiled.outline);
        let given = |at: usize| {
            let mut names = description.row_in.fields.iter().map(|(_, it)| &it.name);
            names.find(|name| **name == inputs[at].name).cloned()
        };
        let order = outline.replay_order(stream.column).into_iter();
        description.order = order.filter_map(|it| Some((given(it.0)?, it.1, it.2))).collect();
        description.partition = outline.shared_partition().into_iter().filter_map(given).collect();
    }
    description
}

/// A digest of all the source of a module but its name. If two have the same, either does for both.
#[cfg(feature = "package")]
pub(crate) fn code(session: &Session, is_pandas: bool) -> Result<String> {
    let emitted = super::shell::emit(session)?;
    let items = items(&describe(session, is_pandas), "", session.compiled.shape, &emitted);
    Ok(crate::cache::key("code", &[&crate::cache::RUNTIME, &emitted.source, &items]))
}

/// What makes a module of the generated items.
fn items(description: &Description, name: &str, shape: Shape, emitted: &Emitted) -> String {
    let records = ["::specgen_runtime::__shell::python::record"];
    let fingerprint = if description.has_pack { "" } else { "FINGERPRINT" };
    let within = if description.has_stream { "stream::" } else { "" };
    format!(
        "{}::specgen_runtime::__shell::python::{within}module!(Hosted: {name:?} {:?} {fingerprint});\n",
        description.to_source_with_arrow(&records, emitted.direct),
        shape.as_ref(),
    )
}

/// `folder` may hold the wheels of earlier builds.
pub(super) fn build(shell: &Shell, is_pandas: bool, folder: &Path) -> Result<Vec<Product>> {
    let (name, compiled) = (shell.name, shell.session.compiled);
    let description = describe(shell.session, is_pandas);
    let items = items(&description, name, compiled.shape, &shell.emitted);
    let module = shell.library("python", &items, Some("-Wl,-undefined,dynamic_lookup"))?;
    let module = (
        format!("{name}.{}", if shell.platform.is("windows") { "pyd" } else { "abi3.so" }),
        module,
    );
    let stubs = stubs::stubs(&description, compiled.shape).into_bytes();
    let wheel = wheel::wheel(name, &module, &stubs, shell.platform, folder)?;
    Ok(vec![module, (format!("{name}.pyi"), stubs), wheel])
}
