//! The evaluator, in two passes. `analyse` expands a form's macros and finds its variables, once.
//! `step` runs the resulting tree, as often as need be, with every local variable on one stack.

use crate::*;
use std::rc::Rc;

/// A form that is ready to run.
pub enum Node {
    Constant(Value),
    /// A variable, this far below the top of the stack.
    Local(usize),
    /// A special form or a primitive: what runs it (`perform`, or a primitive), its name and parts.
    Form(Runner, Rc<Symbol>, Box<[Node]>),
}

pub type Stack = Vec<Value>;
pub type Runner = fn(&Symbol, &[Node], &mut Stack) -> Outcome;

/// What all the closures of one `%lambda` share. A closure is this, and the variables of outer
/// functions that it uses, which it is said to capture.
pub struct Code {
    /// The first names the function itself.
    pub parameters: Vec<Value>,
    pub required: usize,
    pub takes_rest: bool,
    pub body: Node,
    /// How deep each variable to capture lies in the stack, at the moment a closure is made.
    pub captures: Vec<usize>,
    /// The name of each, for saving a closure as source.
    pub captured_names: Vec<Value>,
}

/// Macros ask who wrote a form, so that the model's special variables do not bind the library's.
pub enum Author {
    Library,
    Model,
}

pub fn eval(form: &Value, author: Author) -> Outcome {
    let scope = list(&[truth(matches!(author, Author::Library))]);
    let mut stack = vec![];
    let node = analyse(form, &scope, &mut stack, false)?;
    all_values(&node, &mut stack)
}

/// `scope` lists the variables in sight, for macros. `frame` names each slot that this function
/// will have on the stack. `one_value` says that any further values would go unused. A form that
/// is not known here, be it a macro or a call, is rewritten by `%expand` in `boot.lisp`.
pub fn analyse(form: &Value, scope: &Value, frame: &mut Stack, one_value: bool) -> Outcome<Node> {
    check_limits()?;
    match form {
        Name(_) if is_local(form, scope) => return Ok(Node::Local(locate(form, frame))),
        Name(_) => {}
        Cons(_) => {
            if let Some([Name(head), args @ ..]) = elements(form).as_deref()
                && let Some(node) = analyse_known(head, args, scope, frame, one_value)?
            {
                return Ok(node);
            }
        }
        _ => return Ok(Node::Constant(form.clone())),
    }
    let expansion = call(intern("%EXPAND"), &[form.clone(), scope.clone(), Int(one_value as i64)])?;
    analyse(&expansion, scope, frame, one_value)
}

/// Analyses a special form (`perform` shows their shapes) or a primitive, and declines the rest.
pub fn analyse_known(
    head: &Rc<Symbol>,
    args: &[Value],
    scope: &Value,
    frame: &mut Stack,
    one_value: bool,
) -> Outcome<Option<Node>> {
    let mut each = |one_value| -> Outcome<Vec<Node>> {
        args.iter().map(|arg| analyse(arg, scope, frame, one_value)).collect()
    };
    let parts = match (head.name.as_str(), args) {
        ("QUOTE", [value]) => return Ok(Some(Node::Constant(value.clone()))),
        ("%IN-SCOPE", [scope, body]) => return analyse(body, scope, frame, one_value).map(Some),
        ("IF", [_, _, _]) | ("PROGN", [_, ..]) => each(one_value)?,
        ("SETQ", [name, _]) if is_local(name, scope) => each(true)?,
        ("%WHILE", _) => each(true)?,
        ("%BLOCK" | "%THROW" | "%PROTECT" | "%ALL", _) => each(false)?,
        ("FUNCALL", [_, ..]) => analyse_pushed(args, scope, frame)?,
        ("%LET", [names, values, body]) if let Some(mut names) = elements(names) => {
            let mut parts = analyse_pushed(&elements(values).unwrap_or_default(), scope, frame)?;
            names.resize(parts.len(), Nil);
            frame.extend_from_slice(&names);
            parts.push(analyse(body, &prepend(&names, scope.clone()), frame, one_value)?);
            frame.truncate(frame.len() - names.len());
            parts
        }
        ("%LAMBDA", [names, Int(required), rest, body]) if let Some(names) = elements(names) => {
            let mut own_frame = names.clone();
            let body = analyse(body, &prepend(&names, scope.clone()), &mut own_frame, false)?;
            let outer_names = &own_frame[..own_frame.len() - names.len()]; // added by `locate`
            let code = Code {
                captures: outer_names.iter().map(|name| locate(name, frame)).collect(),
                captured_names: outer_names.to_vec(),
                takes_rest: *rest == True && !names.is_empty(),
                required: *required as usize,
                parameters: names,
                body,
            };
            vec![Node::Constant(closure(code.into(), vec![]))]
        }
        _ if is_primitive_call(head, args) => each(true)?,
        _ => return Ok(None),
    };
    Ok(Some(Node::Form(runner(&head.name), head.clone(), parts.into())))
}

/// Analyses forms whose values stay on the stack: each takes a slot while the next one runs.
pub fn analyse_pushed(forms: &[Value], scope: &Value, frame: &mut Stack) -> Outcome<Vec<Node>> {
    let mut nodes = vec![];
    for form in forms {
        nodes.push(analyse(form, scope, frame, true)?);
        frame.push(Nil);
    }
    frame.truncate(frame.len() - nodes.len());
    Ok(nodes)
}

pub fn is_local(name: &Value, scope: &Value) -> bool {
    matches!(member(name, scope), Some(Cons(_)))
}

/// Returns a variable's depth. One that is in sight but not in this frame belongs to an outer
/// function, and is added at the bottom: in `(lambda (x) (+ x n))` the frame is `[n, self, x]`.
/// `%lambda` captures `n` when it makes the closure, and `build_frame` puts it there at each call.
pub fn locate(name: &Value, frame: &mut Stack) -> usize {
    if !frame.contains(name) {
        frame.insert(0, name.clone());
    }
    frame.iter().rev().take_while(|slot| *slot != name).count()
}

/// Runs a node up to its last call, which it leaves to `finish`: so tail calls take no stack.
#[inline(always)]
pub fn step(node: &Node, stack: &mut Stack) -> Outcome {
    let found = match node {
        Node::Form(runner, head, parts) => return runner(head, parts, stack),
        Node::Local(depth) => &stack[stack.len() - 1 - depth],
        Node::Constant(value) => value,
    };
    Ok(if let Boxed(shared) = found { get(&shared.car) } else { found.clone() })
}

/// Runs a node to the end.
#[inline(always)]
pub fn all_values(node: &Node, stack: &mut Stack) -> Outcome {
    let base = stack.len();
    let result = step(node, stack)?;
    if stack.len() == base { Ok(result) } else { finish(result, base, stack) }
}

/// Runs a node to the end, for its first value.
#[inline(always)]
pub fn value(node: &Node, stack: &mut Stack) -> Outcome {
    let result = all_values(node, stack)?;
    Ok(if let Boxed(values) = result { get(&values.car) } else { result })
}

/// Runs a special form. `%let` leaves its variables on the stack, for `finish` to clear away.
#[inline(always)]
pub fn perform(name: &str, head: &Symbol, parts: &[Node], stack: &mut Stack) -> Outcome {
    let top = stack.len();
    match (name, parts) {
        // (if test then else)
        ("IF", [test, yes, no]) => step(if value(test, stack)? == Nil { no } else { yes }, stack),
        // (progn form... last)
        ("PROGN", [forms @ .., last]) => {
            for form in forms {
                value(form, stack)?;
            }
            step(last, stack)
        }
        // (%let (name...) (value...) body)
        ("%LET", [values @ .., body]) => {
            push_values(values, stack)?;
            step(body, stack)
        }
        // (funcall function argument...)
        ("FUNCALL", [_, ..]) => {
            push_values(parts, stack)?;
            Ok(TailCall(top))
        }
        // (%lambda (self name...) required rest-p body)
        ("%LAMBDA", [Node::Constant(Closure(template))]) => {
            let captures = template.code.captures.iter();
            let captured = captures.map(|depth| share(&mut stack[top - 1 - depth])).collect();
            Ok(closure(template.code.clone(), captured))
        }
        // (setq name value)
        ("SETQ", [Node::Local(depth), new]) => {
            let new = value(new, stack)?;
            match &mut stack[top - 1 - depth] {
                Boxed(shared) => shared.car.set(new.clone()),
                slot => *slot = new.clone(),
            }
            Ok(new)
        }
        // (%while test form...)
        ("%WHILE", [test, body @ ..]) => loop {
            check_limits()?;
            if value(test, stack)? == Nil {
                return Ok(Nil);
            }
            for form in body {
                value(form, stack)?;
            }
        },
        // (%throw tag form)
        ("%THROW", [tag, form]) => throw(value(tag, stack)?, all_values(form, stack)?),
        // (%block tag form), which catches what is thrown to its tag
        ("%BLOCK", [tag, body]) => {
            let tag = value(tag, stack)?;
            let outcome = step(body, stack);
            let caught = outcome.is_err() && THROW.with_borrow(|(thrown, _)| *thrown == tag);
            if caught { Ok(take_thrown_value()) } else { outcome }
        }
        // (%protect form cleanup), which cleans up even after a throw
        ("%PROTECT", [body, cleanup]) => {
            let outcome = all_values(body, stack);
            let interrupted = THROW.replace((Nil, Nil));
            stack.truncate(top);
            value(cleanup, stack)?;
            THROW.set(interrupted);
            outcome
        }
        // (%all form), the list of its values
        ("%ALL", [form]) => match all_values(form, stack)? {
            Boxed(values) => Ok(Cons(values)),
            value => Ok(list(&[value])),
        },
        _ => operate_elsewhere(head, parts, stack),
    }
}

#[inline(always)]
pub fn push_values(nodes: &[Node], stack: &mut Stack) -> Outcome<()> {
    for node in nodes {
        let value = value(node, stack)?;
        stack.push(value);
    }
    Ok(())
}

/// Moves a variable into a box, so that its frame and its closures see each other's assignments.
pub fn share(slot: &mut Value) -> Value {
    if !matches!(slot, Boxed(_)) {
        *slot = Boxed(pair(slot.clone(), Nil));
    }
    slot.clone()
}

/// Makes tail calls until there is a value. Each takes the place of the last, from `base` up.
pub fn finish(mut result: Value, base: usize, stack: &mut Stack) -> Outcome {
    while let TailCall(start) = result {
        if start > base {
            stack.drain(base..start);
        }
        check_limits()?;
        let callee = match &stack[base] {
            Name(name) => lookup(name, FUNCTION)?,
            other => other.clone(),
        };
        result = match &callee {
            Closure(function) if build_frame(function, base, stack) => {
                step(&function.code.body, stack)?
            }
            _ => call(intern("%BAD-CALL"), &stack[base..])?,
        };
    }
    stack.truncate(base);
    Ok(result)
}

/// Turns `[function, arguments...]` into `[captured..., function, parameters...]`, if they fit.
#[inline(always)]
pub fn build_frame(function: &Function, base: usize, stack: &mut Stack) -> bool {
    let Code { parameters, required, takes_rest, .. } = &*function.code;
    let given = stack.len() - base;
    if given <= *required || (given > parameters.len() && !takes_rest) {
        return false;
    }
    if given < parameters.len() || *takes_rest {
        let end = base + parameters.len() - *takes_rest as usize;
        let rest = takes_rest.then(|| list(stack.get(end..).unwrap_or(&[])));
        stack.resize_with(end, || Unbound); // marks the optional arguments that are missing
        stack.extend(rest);
    }
    if !function.captured.is_empty() {
        stack.extend_from_slice(&function.captured);
        stack[base..].rotate_right(function.captured.len());
    }
    true
}
