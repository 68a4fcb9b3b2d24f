//! Weights, in panels of outputs that are worked out together.

use specgen_ir::weights::{Dense, Layer, Network};
use specgen_runtime::__v1::model::{Activation, LINE};

use super::{Laid, Section, join};

/// Four lines of sums keep the adders busy, and still fit in the registers of AVX2.
fn panel(dense: &Dense) -> usize {
    dense.start.len().next_power_of_two().min(4 * LINE / dense.sums.size())
}

/// Each panel holds its part of `first`, and then of each input's weights.
fn write(panels: &mut Section, dense: &Dense, first: &[f64], panel: usize) {
    let outputs = dense.start.len();
    for at in (0..outputs).step_by(panel) {
        for row in [first].into_iter().chain(dense.weights.chunks(outputs)) {
            panels.numbers(dense.real, &row[at..row.len().min(at + panel)], panel);
        }
    }
}

pub fn dense(dense: &Dense) -> Laid {
    let (inputs, outputs, panel) = (dense.inputs(), dense.start.len(), panel(dense));
    let [mut shape, mut panels] = <[Section; 2]>::default();
    shape.words(&[inputs, outputs]);
    write(&mut panels, dense, &dense.start, panel);
    let summary = format!("A dense layer of {inputs} inputs and {outputs} outputs");
    Laid { bytes: join([shape, panels]), size: panel, summary, has_batches: false }
}

pub fn network(Network(layers): &Network) -> Laid {
    let [mut shapes, mut panels] = <[Section; 2]>::default();
    let mut summary = format!("A network of {} inputs", layers[0].product.inputs());
    for Layer { product, bias, activation } in layers {
        let (inputs, outputs) = (product.inputs(), bias.len());
        let panel = panel(product).max(LINE / product.real.size());
        let is_finite = product.weights.iter().all(|it| it.is_finite());
        shapes.words(&[
            panels.0.len(),
            inputs,
            outputs,
            panel,
            *activation as usize,
            is_finite.into(),
        ]);
        // What fills up a panel gets no share of a softmax.
        let (mut bias, is_softmax) = (bias.clone(), *activation == Activation::Softmax);
        bias.resize(
            outputs.next_multiple_of(panel),
            if is_softmax { f64::NEG_INFINITY } else { 0.0 },
        );
        write(&mut panels, product, &bias, panel);
        summary += &format!(", then {outputs} {}", format!("{activation:?}").to_ascii_lowercase());
    }
    Laid { bytes: join([shapes, panels]), size: 0, summary, has_batches: layers.len() > 1 }
}
