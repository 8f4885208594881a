//! The few loops over a sequence of any kind that `lisp/data/` is built on. Lisp takes the keywords
//! apart. These call Lisp functions, so they cannot decline halfway: they call it for errors too.
//!
//! A `range` is a start, an end and whether to go from the end, or nothing for a whole sequence.
//! A result is added to `out`, which is a simple vector or string, or `nil` for a list.

use super::{
    Callee, EQL, Outcome, Value, Value::*, active_part, call, can_hold, check_limits, get, id,
    intern, item, pair, primitives, resize, same, size, store_element, truth, walk, weigh,
};
use std::{mem, ops::Range};

primitives! { SEQUENCES:
    "%BOUNDS" [sequence, start, end] => Int(bounds(sequence, start, end)?.end as i64);
    "%POSITION" [item, test, key, sequence, ref range @ ..] => {
        let found = seek(Matcher::new(item, test, key), sequence, range);
        found.map(|found| found.map_or(Nil, |(cursor, _)| Int(cursor.index as i64)))
    };
    "%FIND" [item, test, key, sequence, ref range @ ..] => {
        let found = seek(Matcher::new(item, test, key), sequence, range);
        found.map(|found| found.map_or(Nil, |(_, element)| element))
    };
    "%MEMBER" [item, test, key, list @ (Cons(_) | Nil)] => {
        let found = seek(Matcher::new(item, test, key), list, &[]);
        found.map(|found| found.map_or(Nil, |(cursor, _)| cursor.source))
    };
    "%ASSOC" [item, test, key, list @ (Cons(_) | Nil)] => {
        assoc(Matcher::new(item, test, key), list)
    };
    "%TALLY" [item, test, key, sequence, ref range @ ..] => {
        tally(Matcher::new(item, test, key), sequence, range)
    };
    "%SIFT" [out, new, Int(most), item, test, key, sequence, ref range @ ..] => {
        sift(Output::new(out), new, *most, Matcher::new(item, test, key), sequence, range)
    };
    "%GATHER" [out, sequence, ref range @ ..] => gather(Output::new(out), sequence, range);
    "APPEND" [] => Nil,
        [ref lists @ .., last] if lists.iter().all(|it| matches!(it, Cons(_) | Nil)) => {
            append(lists, last)
        };
    "%APPEND" [front @ (Cons(_) | Nil), back] => append(&[front], back);
    "LAST" [list @ (Cons(_) | Nil)] => last(list, 1),
        [list @ (Cons(_) | Nil), Int(count @ 0..)] => last(list, *count);
    "LDIFF" [list @ (Cons(_) | Nil), tail] => ldiff(list, tail);
    "%MAP-ALL" [out, function, sequence, more] => map(Output::new(out), function, sequence, more);
    "%MAP-UNTIL" [wanted, function, sequence, more] => map_until(wanted, function, sequence, more);
    "%FOLD" [function, key, first, sequence, ref range @ ..] => {
        fold(Callee::new(function), key, first, sequence, range)
    };
    "%FILL" [target, Int(start), Int(end), new] => {
        overwrite(target, *start as usize..*end as usize, || Ok(Some(new.clone())))
    };
    "%REPLACE" [target, Int(start), Int(end), source] => {
        let span = *start as usize..*end as usize;
        Cursor::new(source, &[]).and_then(|mut it| overwrite(target, span, || it.next()))
    };
    "%SORT" [sequence, predicate, key] => sort(sequence, length(sequence)?, predicate, key);
}

// --- Reading and making a sequence ---

pub fn length(sequence: &Value) -> Option<usize> {
    match sequence {
        Cons(_) | Nil => Some(walk(sequence, |_, _| false)?.0 as usize),
        _ => Some(active_part(sequence)?.1),
    }
}

fn bounds(sequence: &Value, start: &Value, end: &Value) -> Option<Range<usize>> {
    let (Int(start), Int(_) | Nil) = (start, end) else { return None };
    let length = match (sequence, end) {
        (Cons(_), Int(end)) => walk(sequence, |i, _| i == *end)?.0 as usize, // far enough
        _ => length(sequence)?,
    };
    let span = *start as usize..if *end == Nil { length } else { id(end) as usize };
    (span.start <= span.end && span.end <= length).then_some(span)
}

/// Has the library signal that `datum` is not a list. It does not come back.
fn not_a_list(datum: &Value) -> Outcome {
    call(intern("%TYPE-ERROR"), &[datum.clone(), intern("LIST")])
}

struct Cursor {
    /// A simple row, or the cons of a list whose car was the last element given.
    source: Value,
    is_list: bool,
    has_begun: bool,
    from_end: bool,
    /// The index of the last element given, and those that are left.
    index: usize,
    indexes: Range<usize>,
}

impl Cursor {
    fn new(sequence: &Value, range: &[&Value]) -> Outcome<Cursor> {
        let from_end = matches!(range, [_, _, from_end] if **from_end != Nil);
        let is_list = matches!(sequence, Cons(_) | Nil) && !from_end;
        let whole =
            if is_list { Some((sequence.clone(), usize::MAX)) } else { active_part(sequence) };
        let Some((mut source, length)) = whole else {
            // This makes a vector of a list or a displaced array, and refuses what is no sequence.
            return Cursor::new(&call(intern("%ITEMS"), std::slice::from_ref(sequence))?, range);
        };
        let indexes = match *range {
            [] | [Int(0), Nil, _] => 0..length,
            [start, end, ..] if let Some(span) = bounds(sequence, start, end) => span,
            [start, end, ..] => {
                call(intern("%BOUNDS"), &[sequence, start, end].map(Value::clone)).map(|_| 0..0)?
            }
            _ => 0..0,
        };
        if is_list && indexes.start > 0 {
            source = walk(sequence, |i, _| i as usize == indexes.start).map_or(Nil, |it| it.1);
        }
        Ok(Cursor { source, is_list, has_begun: false, from_end, index: 0, indexes })
    }

    #[inline(always)]
    fn next(&mut self) -> Outcome<Option<Value>> {
        check_limits()?;
        let next = if self.from_end { self.indexes.next_back() } else { self.indexes.next() };
        let Some(index) = next else { return Ok(None) };
        self.index = index;
        if !self.is_list {
            return Ok(item(&self.source, index));
        }
        if let (true, Cons(last)) = (mem::replace(&mut self.has_begun, true), &self.source) {
            self.source = get(&last.cdr);
        }
        match &self.source {
            Cons(cons) => Ok(Some(get(&cons.car))),
            Nil => Ok(None),
            other => not_a_list(other).map(|_| None),
        }
    }
}

struct Output {
    whole: Value,
    /// The last cons, if this is a list.
    last: Value,
}

impl Output {
    fn new(out: &Value) -> Output {
        Output { whole: out.clone(), last: Nil }
    }

    #[inline(always)]
    fn add(&mut self, element: Value) -> Outcome<()> {
        let row = &self.whole;
        match size(row) {
            Some(size) if can_hold(row, &element) && resize(row, size + 1, &element).is_some() => {}
            Some(_) => drop(call(intern("%REFUSE-ELEMENT"), &[row.clone(), element])?),
            None => {
                let cons = Cons(pair(element, Nil));
                self.end_with(cons.clone());
                self.last = cons;
            }
        }
        Ok(())
    }

    fn end_with(&mut self, tail: Value) {
        match &self.last {
            Cons(last) => last.cdr.set(tail),
            _ => self.whole = tail,
        }
    }

    fn add_all(&mut self, mut cursor: Cursor) -> Outcome<()> {
        while let Some(element) = cursor.next()? {
            self.add(element)?;
        }
        Ok(())
    }
}

fn gather(mut output: Output, sequence: &Value, range: &[&Value]) -> Outcome {
    output.add_all(Cursor::new(sequence, range)?)?;
    Ok(output.whole)
}

fn append(lists: &[&Value], last: &Value) -> Outcome {
    let mut output = Output::new(&Nil);
    for list in lists {
        output.add_all(Cursor::new(list, &[])?)?;
    }
    output.end_with(last.clone());
    Ok(output.whole)
}

fn last(list: &Value, mut count: i64) -> Outcome {
    let (mut ahead, mut behind) = (list.clone(), list.clone());
    while let Cons(cons) = ahead {
        check_limits()?;
        ahead = get(&cons.cdr);
        match &behind {
            Cons(cons) if count == 0 => behind = get(&cons.cdr),
            _ => count -= 1,
        }
    }
    Ok(behind)
}

fn ldiff(list: &Value, tail: &Value) -> Outcome {
    let (mut output, mut rest) = (Output::new(&Nil), list.clone());
    while let Cons(cons) = &rest
        && rest != *tail
    {
        check_limits()?;
        output.add(get(&cons.car))?;
        rest = get(&cons.cdr);
    }
    if !same(&rest, tail, EQL)? {
        output.end_with(rest);
    }
    Ok(output.whole)
}

/// Stores what `next` gives, while it gives any, at some `indexes` of a list or any array.
fn overwrite(
    target: &Value,
    indexes: Range<usize>,
    mut next: impl FnMut() -> Outcome<Option<Value>>,
) -> Outcome {
    let row = active_part(target).map_or(Nil, |(row, _)| row);
    let mut rest = walk(target, |i, _| i as usize == indexes.start).map_or(Nil, |it| it.1);
    for index in indexes {
        check_limits()?;
        let Some(element) = next()? else { break };
        if let Cons(cons) = rest {
            cons.car.set(element);
            rest = get(&cons.cdr);
        } else if store_element(&row, index, &element).is_none() {
            call(intern("%STORE"), &[target.clone(), Int(index as i64), element])?;
        }
    }
    Ok(target.clone())
}

// --- Searching ---

/// Tells which elements are meant: those whose `key` passes `test` with `item`. If the test is
/// `%if` or `%if-not`, the item is a predicate instead, and with no test it is `eql`.
struct Matcher<'a> {
    test: Test<'a>,
    key: Callee<'a>,
}

enum Test<'a> {
    Eql(&'a Value),
    With(&'a Value, Callee<'a>),
    If(Callee<'a>),
    IfNot(Callee<'a>),
}

impl<'a> Matcher<'a> {
    fn new(item: &'a Value, test: &'a Value, key: &'a Value) -> Matcher<'a> {
        let test = match test {
            Nil => Test::Eql(item),
            Name(name) if name.name == "%IF" => Test::If(Callee::new(item)),
            Name(name) if name.name == "%IF-NOT" => Test::IfNot(Callee::new(item)),
            _ => Test::With(item, Callee::new(test)),
        };
        Matcher { test, key: Callee::new(key) }
    }

    #[inline]
    fn matches(&mut self, element: &Value) -> Outcome<bool> {
        let key = self.key.key_of(element)?;
        Ok(match &mut self.test {
            Test::Eql(item) => same(item, &key, EQL)?,
            Test::With(item, test) => test.call(&[item, &key])? != Nil,
            Test::If(predicate) => predicate.call(&[&key])? != Nil,
            Test::IfNot(predicate) => predicate.call(&[&key])? == Nil,
        })
    }
}

fn seek(
    mut meant: Matcher,
    sequence: &Value,
    range: &[&Value],
) -> Outcome<Option<(Cursor, Value)>> {
    let mut cursor = Cursor::new(sequence, range)?;
    while let Some(element) = cursor.next()? {
        if meant.matches(&element)? {
            return Ok(Some((cursor, element)));
        }
    }
    Ok(None)
}

fn assoc(mut meant: Matcher, alist: &Value) -> Outcome {
    let mut cursor = Cursor::new(alist, &[])?;
    while let Some(entry) = cursor.next()? {
        match &entry {
            Cons(cons) if meant.matches(&get(&cons.car))? => return Ok(entry),
            Cons(_) | Nil => {}
            other => return not_a_list(other),
        }
    }
    Ok(Nil)
}

fn tally(mut meant: Matcher, sequence: &Value, range: &[&Value]) -> Outcome {
    let (mut cursor, mut count) = (Cursor::new(sequence, range)?, 0);
    while let Some(element) = cursor.next()? {
        count += i64::from(meant.matches(&element)?);
    }
    Ok(Int(count))
}

/// Copies the elements, but at `most` so many of those meant give way to what the list `new` holds.
fn sift(
    mut output: Output,
    new: &Value,
    mut most: i64,
    mut meant: Matcher,
    sequence: &Value,
    range: &[&Value],
) -> Outcome {
    let mut cursor = Cursor::new(sequence, range)?;
    while let Some(element) = cursor.next()? {
        if most > 0 && meant.matches(&element)? {
            most -= 1;
            if let Cons(new) = new {
                output.add(get(&new.car))?;
            }
        } else {
            output.add(element)?;
        }
    }
    Ok(output.whole)
}

// --- Mapping, reducing and sorting ---

/// Calls a function on the elements of a sequence and a list of `more`, taken abreast, until `stop`
/// is true of what it returns.
fn abreast(
    function: &Value,
    sequence: &Value,
    more: &Value,
    mut stop: impl FnMut(Value) -> Outcome<bool>,
) -> Outcome<()> {
    let (mut function, mut first) = (Callee::new(function), Cursor::new(sequence, &[])?);
    let (mut more, mut others) = (Cursor::new(more, &[])?, vec![]);
    while let Some(other) = more.next()? {
        others.push((Cursor::new(&other, &[])?, Nil));
    }
    while let Some(element) = first.next()? {
        for (cursor, current) in &mut others {
            let Some(next) = cursor.next()? else { return Ok(()) };
            *current = next;
        }
        let result = match &others[..] {
            [] => function.call(&[&element]),
            [(_, second)] => function.call(&[&element, second]),
            _ => {
                let args = [&element].into_iter().chain(others.iter().map(|(_, current)| current));
                function.call(&Vec::from_iter(args))
            }
        };
        if stop(result?)? {
            break;
        }
    }
    Ok(())
}

fn map(mut output: Output, function: &Value, sequence: &Value, more: &Value) -> Outcome {
    abreast(function, sequence, more, |result| output.add(result).map(|()| false))?;
    Ok(output.whole)
}

/// The first result whose truth is `wanted`, or if there is none, the opposite truth.
fn map_until(wanted: &Value, function: &Value, sequence: &Value, more: &Value) -> Outcome {
    let mut found = truth(*wanted == Nil);
    abreast(function, sequence, more, |result| {
        let is_wanted = truth(result != Nil) == *wanted;
        if is_wanted {
            found = result;
        }
        Ok(is_wanted)
    })?;
    Ok(found)
}

/// The value to begin with, and the result, are `Unbound` if there is none.
fn fold(mut f: Callee, key: &Value, first: &Value, sequence: &Value, range: &[&Value]) -> Outcome {
    let (mut cursor, mut key) = (Cursor::new(sequence, range)?, Callee::new(key));
    let mut result = first.clone();
    while let Some(element) = cursor.next()? {
        let next = key.key_of(&element)?;
        result = match result {
            Unbound => next,
            _ if cursor.from_end => f.call(&[&next, &result])?,
            _ => f.call(&[&result, &next])?,
        };
    }
    Ok(result)
}

/// An element's key, and the element.
type Keyed = (Value, Value);

fn sort(sequence: &Value, count: usize, predicate: &Value, key: &Value) -> Outcome {
    if count < 2 {
        return Ok(sequence.clone());
    }
    let (mut cursor, mut key) = (Cursor::new(sequence, &[])?, Callee::new(key));
    let _weight = weigh(count * size_of::<Keyed>() * 3 / 2);
    check_limits()?;
    let mut rows = Vec::with_capacity(count);
    while rows.len() < count
        && let Some(element) = cursor.next()?
    {
        rows.push((key.key_of(&element)?, element));
    }
    merge_sort(&mut rows, &mut Vec::with_capacity(count / 2), &mut Callee::new(predicate))?;
    let mut sorted = rows.into_iter();
    overwrite(sequence, 0..sorted.len(), || Ok(sorted.next().map(|(_, element)| element)))
}

/// Rust's own sort cannot be stopped, and may panic on a predicate that contradicts itself.
fn merge_sort(rows: &mut [Keyed], spare: &mut Vec<Keyed>, before: &mut Callee) -> Outcome<()> {
    let middle = rows.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(&mut rows[..middle], spare, before)?;
    merge_sort(&mut rows[middle..], spare, before)?;
    spare.extend(rows[..middle].iter_mut().map(mem::take));
    let (mut to, mut right) = (0, middle);
    for left in spare.drain(..) {
        check_limits()?;
        while right < rows.len() && before.call(&[&rows[right].0, &left.0])? != Nil {
            check_limits()?;
            rows.swap(to, right);
            (to, right) = (to + 1, right + 1);
        }
        rows[to] = left;
        to += 1;
    }
    Ok(())
}
