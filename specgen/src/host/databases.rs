//! `specgen build --target duckdb` and `--target sqlite`.

use specgen_emit::{Description, Record};
use specgen_ir::error::{Error, Result};
use specgen_ir::options::Shape;
use specgen_ir::sql::Ident;
use specgen_ir::types::{Column, Type};

use super::Platform;
use super::shell::{Product, Shell, described_rows, rename_repeats};

/// The most columns of a table in SQLite, as it is usually built.
const SQLITE_COLUMNS: usize = 2000;

/// The query's rows, unless a function of a database cannot serve it.
fn describe(shell: &Shell, database: &str) -> Result<Description> {
    let mut description = shell.description();
    let refusal = |what: &str| {
        Error::refused(format!("an extension of {database} cannot serve a query with {what}"))
    };
    let elsewhere = "use the target c, python or wasm, or `specgen run`";
    if description.has_stream {
        return Err(refusal("`stream`, since a database calls a function in no fixed order")
            .help(elsewhere));
    } else if !description.group.is_empty() {
        return Err(refusal("`group`, since a function never gets a request's rows together")
            .help(elsewhere));
    }
    let mut columns =
        description.row_in.fields.iter().chain(&description.row_out.fields).map(|(_, it)| it);
    if let Some(Column { name, .. }) =
        columns.find(|it| format!("{} {}", it.name, it.ty).contains('\0'))
    {
        return Err(refusal(&format!("a NUL in the name or the type of the column {name:?}")));
    }
    rename_repeats(&mut description.row_out, str::to_ascii_lowercase);
    Ok(description)
}

/// The items that both extensions need, and the expression of the runtime's `Served`.
fn glue(shell: &Shell, description: &Description) -> (String, String) {
    let (name, is_many) = (shell.name, shell.session.compiled.shape == Shape::Many);
    let served = match description.has_pack {
        true => format!("from_packs({name:?}, {is_many})"),
        false => format!("embedded({name:?}, {is_many}, FINGERPRINT)"),
    };
    let items = description.to_source(&[]) + &described_rows(description);
    (items, format!("::specgen_runtime::__shell::extension::Served::{served}"))
}

pub(super) fn duckdb(shell: &Shell) -> Result<Vec<Product>> {
    let (description, platform) = (describe(shell, "DuckDB")?, duckdb_platform(shell.platform)?);
    let (items, served) = glue(shell, &description);
    let rows = match shell.session.compiled.shape {
        Shape::Map => "core::slice::from_ref",
        Shape::Filter => "Option::as_slice",
        _ => "|rows| *rows",
    };
    let data = if description.has_pack { "data, " } else { "" };
    // The loop over columns has no table of an ENUM's positions, and reads no lists or structs.
    let is_flat = description.row_in.fields.iter().all(|(_, it)| !it.ty.is_nested())
        && description.row_out.fields.iter().all(|(_, it)| !matches!(it.ty, Type::Enum(_)));
    let direct = description.direct(shell.emitted.direct.filter(|_| is_flat));
    let direct = direct.map(|direct| format!(";\n{direct}")).unwrap_or_default();
    let entry = format!("{}_init_c_api", shell.name.to_ascii_lowercase());
    let items = format!(
        "{items}::specgen_runtime::__shell::duckdb::extension!(\n    \
         Hosted: {entry:?}, {served}, |data, rows, arena| run_each({data}rows, arena), {rows}{direct}\n);\n"
    );
    let mut library = shell.library("duckdb", &items, None)?;
    let version = match description.has_pack {
        true => env!("CARGO_PKG_VERSION"),
        false => &shell.session.prepared.fingerprint[..16],
    };
    // DuckDB reads eight fields of 32 bytes from the end, after a signature that this does not have.
    for field in ["", "", "", "C_STRUCT", version, "v1.2.0", &platform, "4"] {
        library.extend(format!("{field:\0<32}").bytes());
    }
    library.extend([0; 256]);
    Ok(vec![(format!("{}.duckdb_extension", shell.name), library)])
}

/// What `PRAGMA platform` gives there.
fn duckdb_platform(platform: Platform) -> Result<String> {
    let systems =
        [("darwin", "osx"), ("windows", "windows"), ("freebsd", "freebsd"), ("linux", "linux")];
    let processors = [("x86_64", "amd64"), ("aarch64", "arm64")];
    let named =
        |names: &[(&str, &'static str)]| names.iter().find(|it| platform.is(it.0)).map(|it| it.1);
    let Some((system, processor)) = named(&systems).zip(named(&processors)) else {
        return Err(Error::usage(format!("DuckDB loads no extensions on {}", platform.triple)));
    };
    let mingw = ("gnu", if system == "windows" { "_mingw" } else { "" });
    let variant = named(&[("musl", "_musl"), ("android", "_android"), mingw]);
    Ok(format!("{system}_{processor}{}", variant.unwrap_or_default()))
}

pub(super) fn sqlite(shell: &Shell) -> Result<Vec<Product>> {
    let description = describe(shell, "SQLite")?;
    let (inputs, outputs) = (&description.row_in.fields, &description.row_out.fields);
    if inputs.len() + outputs.len() > SQLITE_COLUMNS {
        return Err(Error::refused(format!(
            "an extension of SQLite cannot serve a query with more than {SQLITE_COLUMNS} inputs and outputs together"
        ))
        .help("pass several as one list or struct"));
    }
    let mut table = Record { ty: String::new(), fields: outputs.clone() };
    for (field, input) in inputs {
        table.fields.push((
            field.clone(),
            Column { name: format!("input {}", input.name), ..input.clone() },
        ));
    }
    rename_repeats(&mut table, str::to_ascii_lowercase);
    let declared = table.fields.iter().enumerate().map(|(at, (_, Column { name, ty, .. }))| {
        // With the affinity BLOB, an argument is compared as it was given.
        format!("{} {}", Ident(name), if at < outputs.len() { affinity(ty) } else { "BLOB HIDDEN" })
    });
    let schema = format!("CREATE TABLE x({})", Vec::from_iter(declared).join(", "));
    let (items, served) = glue(shell, &description);
    let items = format!(
        "{items}::specgen_runtime::__shell::sqlite::extension!(Hosted: c{schema:?}, {served});\n"
    );
    let file = format!("{}.{}", shell.name, shell.platform.shared_suffix());
    Ok(vec![(file, shell.library("sqlite", &items, None)?)])
}

/// A number that may come as text has none, or else a table made from it would round that text.
fn affinity(ty: &Type) -> &'static str {
    match ty.stored() {
        Type::Boolean => "INTEGER",
        Type::Int(int) if int.bits() < 64 || *ty == Type::BIGINT => "INTEGER",
        Type::Float | Type::Double => "REAL",
        Type::Decimal { width: ..=15, .. } => "NUMERIC",
        Type::Int(_) | Type::Decimal { .. } | Type::Blob => "BLOB",
        _ => "TEXT",
    }
}
