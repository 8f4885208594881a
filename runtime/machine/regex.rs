//! A backtracking matcher, for the programs that `lisp/libraries/scanners.lisp` makes of regular
//! expressions. It does not recur: the ways not yet tried wait in a vector. It declines, with
//! `None`, when the program is malformed or a limit is reached.

use super::{
    CharCode, HEAP_LEFT, Value, Value::*, each_width, id, list, object, primitives, recase,
    to_char, wide, within_limits,
};

/// In a slot that nothing has been saved in.
const UNSET: u32 = u32::MAX;
/// A letter beyond ASCII is looked up in a set at its code plus this.
const LETTERS: i64 = 0x11_0000;

/// A way not yet tried: to go on at `address`, from each position from `at` back to `least`.
struct Choice {
    address: u32,
    at: u32,
    least: u32,
    /// How long the trail was.
    trail: u32,
}

#[derive(Default)]
struct Matcher {
    slots: Vec<u32>,
    choices: Vec<Choice>,
    /// Each change to a slot, as its index and its old value, so that it can be undone.
    trail: Vec<(u32, u32)>,
}

primitives! { MATCHING:
    "%MATCHES" [Object(scanner), Str(text), ref span @ ..] => {
        each_width!(text.borrow().codes(), text => matches(&scanner.items.borrow(), text, span)?)
    };
}

fn matches(scanner: &[Value], text: &[impl CharCode], span: &[&Value]) -> Option<Value> {
    let [&Int(base), &Int(from), &Int(end), &Int(most)] = *span else { return None };
    let text = text.get(base as usize..end as usize)?;
    let mut from = from.checked_sub(base)? as usize;
    let [Object(program), Int(entry), Int(slots @ 2..1_000_000), Int(results), first, last] =
        scanner
    else {
        return None;
    };
    let mut matcher = Matcher { slots: vec![UNSET; *slots as usize], ..Matcher::default() };
    let mut found = vec![];
    let mut ending = from;
    // Looking for a match's last character first spares `(a+)*b` its exponential search.
    while found.len() < most as usize
        && let Some(start) = next_in(first, text, from)
        && let Some(end) = next_in(last, text, ending.max(start))
    {
        (from, ending) = (start + 1, end);
        matcher.slots[0] = start as u32;
        if matcher.run(&program.items.borrow(), *entry, text)? {
            let position = |&at: &u32| if at == UNSET { Nil } else { Int(base + at as i64) };
            let results = matcher.slots.get(..*results as usize)?;
            found.push(object(Nil, results.iter().map(position).collect()));
            from = from.max(matcher.slots[1] as usize);
            matcher.choices.clear();
            matcher.backtrack(); // with no choice left, this undoes everything
        }
    }
    Some(list(&found))
}

/// The first position from `from` on with a character of `set`. With no set, any will do.
fn next_in(set: &Value, text: &[impl CharCode], from: usize) -> Option<usize> {
    let rest = text.get(from..)?;
    let Object(set) = set else { return Some(from) };
    let set = set.items.borrow();
    Some(from + rest.iter().position(|code| has(&set, code))?)
}

/// A set is a truth value for each ASCII code, and then the codes at which the answer changes.
fn has(set: &[Value], code: &impl CharCode) -> bool {
    if wide(code) < 128 {
        return matches!(set.get(wide(code) as usize), Some(True));
    }
    let key = wide(code) as i64 + if to_char(code).is_alphabetic() { LETTERS } else { 0 };
    set.get(128..).is_some_and(|changes| changes.partition_point(|at| id(at) <= key) % 2 == 1)
}

impl Matcher {
    /// Does the program match, from the position in slot 0?
    fn run(&mut self, program: &[Value], entry: i64, text: &[impl CharCode]) -> Option<bool> {
        let mut address = entry as usize;
        let mut at = self.get(0)? as usize;
        loop {
            let held = size_of_val(&self.choices[..]) + size_of_val(&self.trail[..]);
            let [Name(operation), Int(next), operands @ ..] = program.get(address..)? else {
                return None;
            };
            if !within_limits() || held as isize > HEAP_LEFT.get() / 2 {
                return None;
            }
            address = *next as usize;
            let goes_on = match (operation.name.as_str(), operands) {
                // Take as many characters of a set as are allowed, to give them back one by one.
                (":RUN", [Object(set), Int(least), Int(most), ..]) => {
                    let set = set.items.borrow();
                    let allowed = text.get(at..)?.iter().take(*most as usize);
                    let least = at.saturating_add(*least as usize);
                    at += allowed.take_while(|code| has(&set, *code)).count();
                    if at > least {
                        self.offer(address, at - 1, least);
                    }
                    at >= least
                }
                // Test the characters on both sides, as `^` and `\b` do.
                (":EDGE", [Object(set), Int(sides), ..]) => {
                    let test = |i| text.get(i).is_some_and(|code| has(&set.items.borrow(), code));
                    let answer = test(at.wrapping_sub(1)) as u8 + 2 * test(at) as u8;
                    sides & (1 << answer) != 0
                }
                (":FORK", [Int(other), ..]) => self.offer(*other as usize, at, at),
                // Count the turns of a loop. One that took up no text is the last, as in Perl.
                (":COUNT", [Int(other), Int(slot), Int(least), Int(most), greedy, ..]) => {
                    let (turns, before) = (self.get(*slot)? as i64, self.get(slot + 1)? as usize);
                    self.set(*slot, turns as usize + 1)?;
                    self.set(slot + 1, at)?;
                    let must_stop = turns >= *most || (turns > *least && before == at);
                    if !must_stop && turns >= *least {
                        self.offer(*other as usize, at, at);
                    } else if must_stop == (*greedy != Nil) {
                        address = *other as usize; // a greedy loop's exit, or a lazy one's body
                    }
                    true
                }
                (":ZERO", [Int(slot), ..]) => self.set(*slot, 0)?,
                (":SAVE", [Int(slot), ..]) => self.set(*slot, at)?,
                (":AT", [Int(slot), ..]) => self.get(*slot)? as usize == at,
                // Go to a saved position, or to each in a range before it.
                (":SEEK", [Int(slot), Int(least), Int(most), ..]) => {
                    let saved = self.get(*slot)? as usize;
                    let earliest = saved.saturating_sub(*most as usize);
                    at = saved.saturating_sub(*least as usize);
                    if at > earliest {
                        self.offer(address, at - 1, earliest);
                    }
                    saved >= *least as usize
                }
                (":CAPTURE", [Int(group), Int(start), ..]) => {
                    self.set(*group, self.get(*start)? as usize)? && self.set(group + 1, at)?
                }
                (":CAPTURED", [Int(group), ..]) => self.get(*group)? != UNSET,
                (":SAME", [Int(group), fold, ..]) => {
                    let captured = self.get(*group)? as usize..self.get(group + 1)? as usize;
                    let key = |it| if *fold == Nil { wide(it) } else { recase(wide(it), true) };
                    let new = text.get(at..at + captured.len());
                    at += captured.len();
                    let both = text.get(captured).zip(new);
                    both.is_some_and(|(old, new)| old.iter().map(key).eq(new.iter().map(key)))
                }
                // A cut forgets the choices that were offered since its mark.
                (":MARK", [Int(slot), ..]) => self.set(*slot, self.choices.len())?,
                (":CUT", [Int(slot), ..]) => {
                    self.choices.truncate(self.get(*slot)? as usize);
                    true
                }
                (":DONE", _) => return self.set(1, at),
                _ => return None,
            };
            if !goes_on {
                let Some(choice) = self.backtrack() else { return Some(false) };
                (address, at) = (choice.address as usize, choice.at as usize);
            }
        }
    }

    fn get(&self, slot: i64) -> Option<u32> {
        self.slots.get(slot as usize).copied()
    }

    /// Like `offer`, this gives `true`: the program goes on.
    fn set(&mut self, slot: i64, new: usize) -> Option<bool> {
        let old = std::mem::replace(self.slots.get_mut(slot as usize)?, new as u32);
        self.trail.push((slot as u32, old));
        Some(true)
    }

    fn offer(&mut self, address: usize, at: usize, least: usize) -> bool {
        let [address, at, least, trail] = [address, at, least, self.trail.len()].map(|n| n as u32);
        self.choices.push(Choice { address, at, least, trail });
        true
    }

    /// Takes the latest choice, and puts the slots back as they were when it was offered.
    fn backtrack(&mut self) -> Option<Choice> {
        let choice = self.choices.pop();
        let kept = choice.as_ref().map_or(0, |choice| choice.trail as usize);
        for (slot, old) in self.trail.drain(kept..).rev() {
            self.slots[slot as usize] = old;
        }
        let choice = choice?;
        if choice.at > choice.least {
            self.choices.push(Choice { at: choice.at - 1, ..choice });
        }
        Some(choice)
    }
}
