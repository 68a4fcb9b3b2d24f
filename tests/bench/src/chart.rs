//! The page's chart: bars on a logarithmic scale.

use crate::report::{count, figure};

/// The engines, each with a colour that reads on a light page and on a dark one.
const ENGINES: [(&str, &str); 3] =
    [("specgen", "#2a78d6"), ("by hand", "#e0912f"), ("DuckDB, a million rows", "#8c8c8c")];
/// In pixels.
const LEFT: f64 = 120.0;
const TOP: f64 = 36.0;
const DECADE: f64 = 110.0;
const BAR: f64 = 13.0;
const DECADES: u32 = 5;

/// A workload's bars.
pub struct Group {
    pub name: String,
    /// For each of [`ENGINES`] that can run it.
    pub nanoseconds: [Option<f64>; 3],
}

fn text(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{text}</text>"#)
}

fn bar(x: f64, y: f64, width: f64, colour: &str) -> String {
    let height = BAR - 2.0;
    format!(r#"<rect x="{x}" y="{y:.0}" width="{width:.0}" height="{height}" fill="{colour}"/>"#)
}

pub fn draw(groups: &[Group]) -> String {
    let mut shapes = Vec::new();
    for ((engine, colour), place) in ENGINES.into_iter().zip(0..) {
        let x = LEFT + DECADE * f64::from(place);
        shapes.extend([bar(x, 10.0, BAR, colour), text(x + BAR + 5.0, 20.0, "start", engine)]);
    }
    let mut y = TOP;
    for Group { name, nanoseconds } in groups {
        shapes.push(text(LEFT - 8.0, y + 10.0, "end", name));
        for (value, (_, colour)) in nanoseconds.iter().zip(ENGINES) {
            let Some(value) = value else { continue };
            let width = (DECADE * value.log10()).max(1.0);
            shapes.push(bar(LEFT, y, width, colour));
            shapes.push(text(LEFT + width + 4.0, y + 10.0, "start", &figure(*value)));
            y += BAR;
        }
        y += BAR / 2.0;
    }
    for decade in 0..=DECADES {
        let x = LEFT + DECADE * f64::from(decade);
        shapes.push(format!(r#"<path d="M{x} {TOP}V{y:.0}" stroke="gray" opacity="0.3"/>"#));
        shapes.push(text(x, y + 14.0, "middle", &count(10_usize.pow(decade))));
    }
    let axis = DECADE * f64::from(DECADES);
    let caption = "nanoseconds a request, on a logarithmic scale";
    shapes.push(text(LEFT + axis / 2.0, y + 32.0, "middle", caption));
    let (width, height) = (LEFT + axis + 50.0, (y + 42.0).round());
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         font-family=\"sans-serif\" font-size=\"11\" fill=\"#777\">\n{}\n</svg>\n",
        shapes.join("\n")
    )
}
