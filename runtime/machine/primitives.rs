//! The main table of primitives. A new one is one more row, and `operate.rs` says how to write it.

use super::{
    EQL, EQUAL, EQUALP, FOREIGN_ZEROS, FUNCTION, Text, Value, Value::*, all_symbols, change_case,
    compare, definition, digit_weight, each_width, elements, extend, find, find_key, from_codes,
    get, hash, id, intern, interned, is_alphanumeric, is_kind, is_simple, item, length, list,
    lookup, member, mismatch, object, pair, primitives, recase, resize, same, scan, search, set,
    size, slice, split, store, string, symbol, text, to_char, trim, truth, walk, wide,
};
use crate::{Author, eval, read};
use std::cmp::Ordering;
use std::ops::Range;
use std::time::UNIX_EPOCH;

// Programs spend their time in these, so each is compiled together with fetching its arguments.
primitives! { COMMON, operate_inline:
    "EQ" [a, b] => truth(a == b);
    "%ID" [value] => Int(id(value));
    "CONSP" [value] => truth(matches!(value, Cons(_)));
    "LISTP" [value] => truth(matches!(value, Cons(_) | Nil));
    "%FIXNUMP" [value] => truth(matches!(value, Int(_)));
    "%NAMEP" [value] => truth(matches!(value, Name(_)));
    "CHARACTERP" [value] => truth(matches!(value, Char(_)));
    "CHAR-CODE" [Char(code)] => Int(*code);
    "CHAR=" [Char(a), Char(b)] => truth(a == b);
    "CHAR/=" [Char(a), Char(b)] => truth(a != b);
    "CHAR<" [Char(a), Char(b)] => truth(a < b);
    "CHAR>" [Char(a), Char(b)] => truth(a > b);
    "CONS" [car, cdr] => Cons(pair(car.clone(), cdr.clone()));
    "CAR" [Cons(pair)] => get(&pair.car), [Nil] => Nil;
    "CDR" [Cons(pair)] => get(&pair.cdr), [Nil] => Nil;
    "%SET-CDR" [Cons(pair), new] => set(&pair.cdr, new);
    "%KIND" [Object(object)] => get(&object.kind), [Str(_)] => True, [_] => Unbound,
        [Object(object), new] => set(&object.kind, new);
    "%SIZE" [row] => Int(size(row)? as i64);
    "%REF" [row, Int(i)] => item(row, *i as usize)?;
    "%SLOT" [Name(symbol), Int(i @ 0..9)] => lookup(symbol, *i as usize),
        [Name(symbol), Int(i @ 0..9), new] => set(&symbol.slots[*i as usize], new);
    "%FUNCTION" [Name(symbol), _] => {
        Some(get(&symbol.slots[FUNCTION])).filter(|it| matches!(it, Closure(_)))?
    };
    "LENGTH" [row] if is_simple(row) => Int(size(row)? as i64),
        [other] => Int(length(other)? as i64);
    "%SET" [row, Int(i), new] => store(row, *i as usize, new)?;
}

primitives! { OTHERS:
    // Types, conses and symbols
    "FLOATP" [value] => truth(matches!(value, Float(_)));
    "FUNCTIONP" [value] => truth(matches!(value, Closure(_)));
    "%SET-CAR" [Cons(pair), new] => set(&pair.car, new);
    "%INTERN" [name] => intern(text(name));
    "%INTERNED" [name] => interned(&text(name)).unwrap_or(Nil);
    "%ALL-SYMBOLS" [] => list(&all_symbols());
    "%SYMBOL" [name] => symbol(&text(name));
    "%NAME" [Name(symbol)] => string(&symbol.name);

    // Lists and sameness
    "NTHCDR" [Int(n @ 0..), list @ (Cons(_) | Nil)] => walk(list, |i, _| i == *n)?.1;
    "%MEMQ" [item, list] => member(item, list)?;
    "GETF" [plist, key] => match find_key(plist, key)? {
        Cons(found) => get(&found.car),
        _ => return None,
    };
    "%FIND-KEY" [args, key] => find_key(args, key)?;
    "EQL" [a, b] => same(a, b, EQL).map(truth);
    "EQUAL" [a, b] => same(a, b, EQUAL).map(truth);
    "EQUALP" [a, b] => same(a, b, EQUALP).map(truth);
    "%KEY-HASH" [key, Int(test @ 0..4)] => hash(key, *test as usize).map(Int);

    // Objects and strings alike
    "%LIST-TO-OBJECT" [kind, items] if *kind != True => {
        object(kind.clone(), elements(items)?.into_boxed_slice().into()) // with no spare room
    };
    "%MAKE" [kind, ref items @ ..] if *kind != True => {
        object(kind.clone(), items.iter().copied().cloned().collect())
    };
    "VECTOR" ref items => object(Nil, items.iter().copied().cloned().collect());
    "%PUSH" [item, row] => resize(row, size(row)? + 1, item)?;
    "%ADD" [row, source] => extend(row, source, 0..size(source)?)?;
    "%OBJECT" [True] => from_codes(b""), [kind] => object(kind.clone(), vec![]);
    "%RESIZE" [row, Int(size), fill] => resize(row, *size as usize, fill)?;
    "%SLICE" [row, start, end] => slice(row, span(start, end)?)?;
    "%EXTEND" [row, source, start, end] => extend(row, source, span(start, end)?)?;

    // Characters and strings
    "CODE-CHAR" [Int(code @ 0..0x11_0000)] => Char(*code);
    "ALPHA-CHAR-P" [Char(code)] => truth(to_char(&(*code as u32)).is_alphabetic());
    "ALPHANUMERICP" [Char(code)] => truth(is_alphanumeric(*code as u32));
    "DIGIT-CHAR-P" [Char(code)] => digit(*code, 10);
    "%DIGIT-WEIGHT" [Char(code), Int(radix @ 2..=36)] => digit(*code, *radix);
    "%FOREIGN-ZEROS" [] => list(&FOREIGN_ZEROS.map(|zero| Int(zero.into())));
    "STRINGP" [value] if !is_kind(value, "%ARRAY") => truth(matches!(value, Str(_)));
    "%CASE" [letters, True] => string(text(letters).to_uppercase()),
        [letters, Nil] => string(text(letters).to_lowercase());
    // In a string, an `upper` that is neither T nor NIL capitalizes each word.
    "%RECASE" [Char(code), upper] => Char(recase(*code as u32, *upper != Nil).into()),
        [string @ Str(text), upper, start, end] => {
            text.edit(|it| change_case(it, span(start, end)?, *upper != Nil, *upper == True))??;
            string.clone()
        };
    "%PAD" [out, text, Int(width), fill @ Char(_), left] => {
        let (length, width) = (size(text)?, *width.max(&0) as usize);
        let end = size(out)? + width.max(length);
        if *left != Nil {
            resize(out, end - length, fill)?;
        }
        resize(&extend(out, text, 0..length)?, end, fill)?
    };
    "%TRIM" [Str(set), Str(text), left, right] => trim(set, text, *left != Nil, *right != Nil)?;
    "%COUNT" [Char(code), Str(text)] => each_width!(text.borrow().codes(),
        codes => Int(codes.iter().filter(|it| wide(*it) == *code as u32).count() as i64));
    "%UTF-8-SIZE" [Str(string)] => {
        Int(string.borrow().iter().map(|code| to_char(&code).len_utf8() as i64).sum())
    };
    "SEARCH" [Str(part), Str(whole)] => search(part, whole, 0..whole.borrow().size())?;
    "POSITION" [Char(code), Str(text)] => position(*code, text, 0..text.borrow().size())?;
    "FIND" [item @ Char(code), Str(text)] => match position(*code, text, 0..text.borrow().size())? {
        Nil => Nil,
        _ => item.clone(),
    };
    "%SEARCH" [Str(part), Str(whole), from, to] => search(part, whole, span(from, to)?)?,
        [Str(part), Str(whole), Int(from)] if *from as usize <= whole.borrow().size() => {
            search(part, whole, *from as usize..whole.borrow().size())?
        };
    "%SCAN" [Str(set), Str(text), from, to] => scan(set, true, text, span(from, to)?)?,
        [Char(code), Str(text), from, to] => position(*code, text, span(from, to)?)?;
    "%SCAN-PAST" [Str(set), Str(text), from, to] => scan(set, false, text, span(from, to)?)?;
    "%SPLIT-AT" [Str(set), Str(text), start, end] => split(set, text, span(start, end)?)?;
    "STRING=" [Str(a), Str(b)] => truth(compare(a, b).is_eq());
    "STRING-EQUAL" [a @ Str(_), b @ Str(_)] => same(a, b, EQUALP).map(truth);
    "STRING<" [Str(a), Str(b)] => parting(a, b, Ordering::Less);
    "STRING>" [Str(a), Str(b)] => parting(a, b, Ordering::Greater);
    "%MISMATCH" [Str(a), Str(b)] => Int(mismatch(a, b) as i64);
    "%TEXT-ORDER" [Str(a), Str(b)] => Int(compare(a, b) as i64);

    // Evaluation and the system
    "%VALUES" [first, others] => Several(pair(first.clone(), others.clone()));
    "%EVAL" [form] => eval(form, Author::Model);
    "%PARAMETERS" [Closure(function)] => list(&function.code.parameters);
    "%READ" [source] => read(&mut text(source).as_str(), Author::Library)?;
    "%DEFINITION" [name, Int(slot)] => match definition(&text(name), *slot as usize) {
        Some(source) => read(&mut &*source, Author::Library)?,
        None => Nil,
    };
    "%CLOCK" [] => Int(UNIX_EPOCH.elapsed().ok()?.as_micros() as i64);
}

fn span(from: &Value, to: &Value) -> Option<Range<usize>> {
    let (Int(from), Int(to)) = (from, to) else { return None };
    Some(*from as usize..*to as usize)
}

fn digit(code: i64, radix: i64) -> Value {
    digit_weight(code as u32, radix as u32).map_or(Nil, |weight| Int(weight.into()))
}

fn position(code: i64, text: &Text, span: Range<usize>) -> Option<Value> {
    each_width!(text.borrow().codes(), codes => find(codes, span, |_, it| wide(it) == code as u32))
}

/// The index where two strings part, if they are in the order that is `wanted`.
fn parting(a: &Text, b: &Text, wanted: Ordering) -> Value {
    let index = mismatch(a, b);
    let order = a.borrow().get(index).cmp(&b.borrow().get(index));
    if order == wanted { Int(index as i64) } else { Nil }
}
