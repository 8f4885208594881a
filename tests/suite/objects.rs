//! Classes, generic functions, structures, types and restarts.
use crate::harness::*;

/// Whatever SUBTYPEP says of two random types must be sure, and must agree with TYPEP on objects
/// chosen so that any two of these types that differ are told apart by one.
#[test]
fn subtypep_agrees_with_typep() {
    const ATOMS: &str = "t; nil; atom; list; null; symbol; keyword; integer; fixnum; ratio; real; \
        float; bit; (integer (0) 5); (rational 1 (5)); (real * 1); (member 1 5 nil); (cons bit t); \
        (cons t null); string; simple-vector; (array * (2)); (simple-array t); character";
    fn random_type(random: &mut Random, depth: usize) -> String {
        let atoms: Vec<&str> = ATOMS.split("; ").collect();
        match if depth == 0 { 3 } else { random.below(4) } {
            0 => format!("(not {})", random_type(random, depth - 1)),
            3 => atoms[random.below(atoms.len())].to_string(),
            which => {
                let (a, b) = (random_type(random, depth - 1), random_type(random, depth - 1));
                format!("({} {a} {b})", if which == 1 { "and" } else { "or" })
            }
        }
    }
    let mut random = Random(17);
    let types: Vec<String> = (0..24).map(|_| random_type(&mut random, 2)).collect();
    let form = format!(
        r#"(loop with objects = (append
                   '(nil t :a -1 0 1 2 5 6 1/2 3/2 11/2 0.5 1.5 #c(0 1) #\a (0) (2) (0 0) (2 2)
                     "a" "ab" #(1) #(1 2) #*1 #*10 #2a((1)) 99999999999999999999
                     -99999999999999999999)
                   (list (make-array 1 :adjustable t) (make-array 2 :adjustable t)))
                 for a in '({0})
                 append (loop for b in '({0})
                              for true = (notany (lambda (x) (typep x `(and ,a (not ,b)))) objects)
                              unless (equal (multiple-value-list (subtypep a b)) (list true t))
                                collect (list a b)))"#,
        types.join(" ")
    );
    assert_eq!(Agent::new().with("AGENT_TIMEOUT", "300").calls(&[&form]), ["NIL"]);
}
