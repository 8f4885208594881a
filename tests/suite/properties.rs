//! Seeded properties of the reader, the printer and the integers.
use crate::harness::*;

fn datum(random: &mut Random, depth: usize) -> String {
    let awkward =
        ["a", "B", " ", "\\\"", "\\\\", "\\|", "é", "1", ".", ":", "#", "%", "(", "/", "e"];
    match random.below(if depth == 0 { 7 } else { 10 }) {
        0 => format!("{}{}", random.next() as i64, random.next()),
        1 => format!("{}/{}", random.next() as i64, random.below(1000) + 1),
        2 => format!("{:e}", f64::from_bits(random.next() & !(1 << 52))),
        3 => format!("\"{}\"", random.several(&awkward, 5, "")),
        4 => format!("|{}|", random.several(&awkward, 4, "")),
        5 => format!(":|{}|", random.several(&awkward, 4, "")),
        6 => format!("#.(code-char {})", random.below(1200)),
        7 => format!("({} . {})", datum(random, depth - 1), datum(random, depth - 1)),
        8 => format!("({} {})", datum(random, depth - 1), datum(random, depth - 1)),
        _ => format!("#({})", datum(random, depth - 1)),
    }
}

#[test]
fn what_is_printed_reads_back() {
    let random = &mut Random(1);
    let data: Vec<String> = (0..1500).map(|_| datum(random, 3)).collect();
    let form = format!(
        "(labels ((same (a b) (cond ((consp a) (and (same (car a) (car b)) (same (cdr a) (cdr b))))
                                    ((simple-vector-p a) (every #'same a b))
                                    (t (equal a b)))))
           (remove-if (lambda (x) (same x (read-from-string (prin1-to-string x)))) '({})))",
        data.join(" ")
    );
    // A hint about the backslashes in these strings may follow the value.
    assert_eq!(Agent::new().calls(&[&form])[0].lines().next(), Some("NIL"));
}

#[test]
fn integers_agree_with_i128_across_the_fixnum_edge() {
    let random = &mut Random(2);
    let mut near_an_edge = || {
        let edge = [0, 1 << 31, 1 << 62, 1 << 63, random.next() as i128 >> 1][random.below(5)];
        (edge + random.below(5) as i128 - 2) * [1, -1][random.below(2)]
    };
    let row = |_| {
        let (a, b) = (near_an_edge(), Some(near_an_edge()).filter(|b| *b != 0).unwrap_or(1));
        let floor = a / b - (a % b != 0 && (a < 0) != (b < 0)) as i128;
        let results = [
            a + b,
            a - b,
            a * b,
            floor,
            a - floor * b,
            a / b,
            a % b,
            a & b,
            a | b,
            a ^ b,
            a.min(b),
            a >> 63,
        ];
        format!(
            "(let ((a {a}) (b {b})) (list (+ a b) (- a b) (* a b) (floor a b) (mod a b) (truncate a b) (rem a b) \
             (logand a b) (logior a b) (logxor a b) (min a b) (ash a -63))) => ({})\n",
            results.map(|n| n.to_string()).join(" ")
        )
    };
    check(
        &Agent::new().with("AGENT_MEMORY", "/dev/null").with("AGENT_CONTEXT", "9999999"),
        &(0..600).map(row).collect::<String>(),
    );
}
