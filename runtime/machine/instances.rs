//! The usual cases of reaching a slot and of choosing a method. `lisp/objects/` has the records.

use super::{
    Callee, Outcome, TYPE, Value, Value::*, get, id, is_kind, item, length, member, object,
    primitives, set, store, walk,
};

const CLASS_SLOTS: usize = 2;
const CLASS_DEFAULT_INITARGS: usize = 7;
const CLASS_LAYOUT: usize = 10;
const SLOT_NAME: usize = 0;
const SLOT_INITARGS: usize = 1;
const SLOT_INITIALIZER: usize = 2;
const SLOT_CELL: usize = 3;
const GENERIC_CACHE: usize = 6;
const GENERIC_EQL_VALUES: usize = 7;

primitives! { INSTANCES, operate_inline:
    "%FIELD" [instance @ Object(it), class, Cons(place)] if get(&it.kind) == *class => {
        item(instance, id(&get(&place.car)) as usize)?
    };
    "SLOT-VALUE" [it, name] => item(it, slot_index(it, name)?).filter(|value| *value != Unbound)?;
    "%SET-SLOT" [instance, name, new] => store(instance, slot_index(instance, name)?, new)?;
    "%FILL-SLOTS" [instance, defaulted, initargs] => {
        fill_slots(instance, slots(instance)?, defaulted, initargs)
    };
    "%ALLOCATE-FOR" [class, initargs] => allocate_for(class, initargs).unwrap_or(Nil);
    "%CLASS-KEY" [object] => class_key(object)?;
    "%EFFECTIVE-METHOD" [generic, args] if item(generic, GENERIC_EQL_VALUES)? == Nil => {
        cached_method(item(generic, GENERIC_CACHE)?, args.clone())?
    };
}

fn layout(instance: &Value) -> Option<Value> {
    let Object(instance) = instance else { return None };
    Some(get(&instance.kind)).filter(|kind| matches!(kind, Object(_)))
}

/// The list of the slots of an instance, unless its class has changed since it was last used.
fn slots(instance: &Value) -> Option<Value> {
    let layout = layout(instance)?;
    item(&layout, CLASS_SLOTS).filter(|_| item(&layout, CLASS_LAYOUT) != Some(Nil))
}

/// Where an instance keeps the slot called `name`, if that is its own and not shared.
fn slot_index(instance: &Value, name: &Value) -> Option<usize> {
    match walk(&slots(instance)?, |_, slot| item(&slot, SLOT_NAME).as_ref() == Some(name))? {
        (index, Cons(found)) if item(&get(&found.car), SLOT_CELL)? == Nil => Some(index as usize),
        _ => None,
    }
}

fn takes(slot: &Value, key: &Value) -> bool {
    matches!(item(slot, SLOT_INITARGS).and_then(|keys| member(key, &keys)), Some(Cons(_)))
}

/// An instance with unbound slots, if `initargs` are all that it is to get, and all are for slots.
fn allocate_for(class: &Value, initargs: &Value) -> Option<Value> {
    let class = if let Name(name) = class { get(&name.slots[TYPE]) } else { class.clone() };
    let layout = item(&class, CLASS_LAYOUT).filter(|it| is_kind(it, "%CLASS") && *it != class)?;
    let slots = item(&layout, CLASS_SLOTS)?;
    let is_known = |key| matches!(walk(&slots, |_, slot| takes(&slot, &key)), Some((_, Cons(_))));
    let (count, rest) = walk(initargs, |i, key| i % 2 == 0 && !is_known(key))?;
    let is_plain = count % 2 == 0 && rest == Nil && item(&class, CLASS_DEFAULT_INITARGS)? == Nil;
    let size = length(&slots).filter(|_| is_plain && is_kind(&class, "%CLASS"))?;
    Some(object(layout, vec![Unbound; size]))
}

/// Fills slots from `initargs`, and from their initforms the unbound ones that `defaulted` lists.
fn fill_slots(instance: &Value, mut slots: Value, defaulted: &Value, initargs: &Value) -> Outcome {
    let mut index = 0;
    while let Cons(rest) = slots {
        let slot = get(&rest.car);
        let field = |field| item(&slot, field).unwrap_or(Nil);
        let cell = field(SLOT_CELL);
        let old = if let Cons(cell) = &cell { Some(get(&cell.car)) } else { item(instance, index) };
        let is_listed = || matches!(member(&field(SLOT_NAME), defaulted), Some(Cons(_)));
        let new = match walk(initargs, |i, key| i % 2 == 0 && takes(&slot, &key)) {
            Some((_, Cons(given))) if let Cons(value) = get(&given.cdr) => Some(get(&value.car)),
            _ if old != Some(Unbound) || field(SLOT_INITIALIZER) == Nil => None,
            _ if *defaulted != True && !is_listed() => None,
            _ => Some(Callee::new(&field(SLOT_INITIALIZER)).call(&[])?),
        };
        match (new, cell) {
            (Some(new), Cons(cell)) => Some(set(&cell.car, &new)),
            (new, _) => new.and_then(|new| store(instance, index, &new)),
        };
        (slots, index) = (get(&rest.cdr), index + 1);
    }
    Ok(instance.clone())
}

/// What two values have in common only if they are of one class.
fn class_key(value: &Value) -> Option<Value> {
    Some(match value {
        Int(n) if n.unsigned_abs() < 1 << 62 => Int(0),
        Float(_) => Int(1),
        Char(_) => Int(2),
        Str(_) => Int(3),
        Cons(_) => Int(4),
        Name(_) => Int(5),
        _ => layout(value)?,
    })
}

/// Goes down the tree that `%effective-method` describes, by the classes of the arguments.
fn cached_method(cache: Value, mut args: Value) -> Option<Value> {
    let Cons(root) = cache else { return None };
    let (mut levels, mut found) = (get(&root.car), get(&root.cdr));
    while let Cons(level) = levels {
        let Cons(arg) = args else { return None };
        if get(&level.car) != Nil {
            let (key, branches) = (class_key(&get(&arg.car))?, std::mem::take(&mut found));
            walk(&branches, |_, branch| match branch {
                Cons(branch) if get(&branch.car) == key => {
                    found = get(&branch.cdr);
                    true
                }
                _ => false,
            });
        }
        (levels, args) = (get(&level.cdr), get(&arg.cdr));
    }
    matches!(found, Closure(_)).then_some(found)
}
