//! Random numbers, from L'Ecuyer's MRG32k3a. A state is the last three numbers of two generators.

use crate::runtime::machine::{Record, Value, Value::*, float, id, peek, real};

/// A draw is a natural number below this.
const DRAWS: i64 = 4_294_967_087;

fn draw(state: &mut [Value; 6]) -> i64 {
    let [x3, x2, x1, y3, y2, y1] = state.each_ref().map(|it| id(it) & 0xffff_ffff);
    let x = (1_403_580 * x2 - 810_728 * x3).rem_euclid(DRAWS);
    let y = (527_612 * y1 - 1_370_589 * y3).rem_euclid(4_294_944_443);
    *state = [x2, x1, x, y2, y1, y].map(Int);
    (x - y).rem_euclid(DRAWS)
}

/// Declines an integer that needs several draws, and a draw that would favour the low numbers.
pub fn below(limit: &Value, state: &Record) -> Option<Value> {
    peek(&state.kind, |kind| matches!(kind, Name(it) if it.name == "RANDOM-STATE")).then_some(())?;
    let mut items = state.items.try_borrow_mut().ok()?;
    let state = items.as_mut_slice().try_into().ok()?;
    match limit {
        Int(limit @ 1..=DRAWS) => {
            Some(draw(state)).filter(|it| *it < DRAWS - DRAWS % limit).map(|it| Int(it % limit))
        }
        Float(1..) => {
            let bits = (draw(state) << 20) + (draw(state) & 0xf_ffff);
            float(real(limit)? * (bits as f64 / (DRAWS << 20) as f64))
        }
        _ => None,
    }
}
