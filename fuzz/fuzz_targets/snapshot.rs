//! Any bytes are refused, or give an evaluator that can be stepped, asked and emptied.

#![no_main]

use islesleep::{Backend, Evaluator};

const HEADER: usize = 20;

/// Puts the length and the checksum right, or no changed input would get past them.
fn sealed(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = bytes.get(..bytes.len().checked_sub(4)?)?.to_vec();
    let length = bytes.len().checked_sub(HEADER)? as u64;
    bytes[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Some(bytes)
}

fn steps(evaluator: &mut Evaluator) {
    for dt in [1.0 / 60.0, 1.0] {
        // A snapshot may be from the middle of a step.
        let _ = evaluator.begin_step();
        evaluator.end_step(dt).unwrap();
        evaluator.validate().unwrap();
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Evaluator::restore(bytes, Backend::cpu());
    let Some(Ok(mut evaluator)) =
        sealed(bytes).map(|bytes| Evaluator::restore(&bytes, Backend::cpu()))
    else {
        return;
    };
    let bodies: Vec<_> = evaluator.bodies().collect();
    for &body in &bodies {
        evaluator.explain(body).unwrap().to_string();
    }
    evaluator.survey(3).unwrap().to_string();
    steps(&mut evaluator);
    Evaluator::restore(&evaluator.snapshot().unwrap(), Backend::cpu()).unwrap();
    for half in bodies.chunks(bodies.len() / 2 + 1) {
        half.iter().for_each(|&body| evaluator.remove_body(body, true).unwrap());
        steps(&mut evaluator);
    }
});
