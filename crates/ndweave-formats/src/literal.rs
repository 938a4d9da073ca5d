//! The part of Python's literals that the header of a `.npy` is written in. Nothing is evaluated.

/// Deeper than any header of a dtype that we have, or that a user would bring.
const MAX_DEPTH: usize = 32;

#[derive(Debug, PartialEq)]
pub(crate) enum Literal<'a> {
    /// What is between the quotes, with any escapes left as they are.
    Text(&'a [u8]),
    Bool(bool),
    Integer(i64),
    /// A tuple or a list.
    Sequence(Vec<Literal<'a>>),
    Dict(Vec<(Literal<'a>, Literal<'a>)>),
}

/// The one literal that `text` holds.
pub(crate) fn parse(mut text: &[u8]) -> Option<Literal<'_>> {
    let literal = value(&mut text, 0)?;
    text.trim_ascii().is_empty().then_some(literal)
}

/// Takes `token` off the front of `rest`, if it is next.
fn eat(rest: &mut &[u8], token: &str) -> bool {
    *rest = rest.trim_ascii_start();
    rest.strip_prefix(token.as_bytes()).map(|after| *rest = after).is_some()
}

fn value<'a>(rest: &mut &'a [u8], depth: usize) -> Option<Literal<'a>> {
    let inner = |rest: &mut &'a [u8]| value(rest, depth + 1);
    if depth > MAX_DEPTH {
        None
    } else if eat(rest, "True") {
        Some(Literal::Bool(true))
    } else if eat(rest, "False") {
        Some(Literal::Bool(false))
    } else if eat(rest, "(") {
        list(rest, ")", inner).map(Literal::Sequence)
    } else if eat(rest, "[") {
        list(rest, "]", inner).map(Literal::Sequence)
    } else if eat(rest, "{") {
        let pair =
            |rest: &mut &'a [u8]| Some((inner(rest).filter(|_| eat(rest, ":"))?, inner(rest)?));
        list(rest, "}", pair).map(Literal::Dict)
    } else if let [b'u' | b'b', quote @ (b'\'' | b'"'), body @ ..]
    | [quote @ (b'\'' | b'"'), body @ ..] = *rest
    {
        let mut escaped = false;
        let ends = |byte: &u8| {
            let was_escaped = escaped;
            escaped = !was_escaped && *byte == b'\\';
            !was_escaped && byte == quote
        };
        let len = body.iter().position(ends)?;
        *rest = &body[len + 1..];
        Some(Literal::Text(&body[..len]))
    } else {
        let len = rest.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'-').count();
        let number = str::from_utf8(rest.split_off(..len)?).ok()?.parse().ok()?;
        // Python 2 marked its long integers.
        eat(rest, "L");
        Some(Literal::Integer(number))
    }
}

/// The items up to `close`, with commas between them and perhaps after the last.
fn list<'a, T>(
    rest: &mut &'a [u8],
    close: &str,
    item: impl Fn(&mut &'a [u8]) -> Option<T>,
) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !eat(rest, close) {
        items.push(item(rest)?);
        if !eat(rest, ",") {
            return eat(rest, close).then_some(items);
        }
    }
    Some(items)
}
