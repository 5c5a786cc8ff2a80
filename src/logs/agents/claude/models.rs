//! Model names as the API, Bedrock, Vertex and gateways spell them.

pub fn key(name: &str) -> Option<String> {
    let bare = name[name.rfind("claude")?..]
        .split(['[', '@', ':'])
        .next()
        .unwrap_or_default();
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let is_release = |part: &str| {
        part == "latest"
            || (part.len() == 8 && is_number(part))
            || part.strip_prefix('v').is_some_and(is_number)
    };
    let (mut numbers, words): (Vec<_>, Vec<_>) = bare
        .split(['-', '.', '_', ' '])
        .filter(|part| !part.is_empty() && !is_release(part))
        .partition(|part| is_number(part));
    numbers.pop_if(|last| *last == "0");
    Some([words, numbers].concat().join("-"))
}

/// Both are bare names. An alias or a deployment's id may stand for any model.
pub fn is_another(asked: &str, answering: &str) -> bool {
    let numbers = asked
        .strip_prefix("claude-")
        .and_then(|rest| rest.split_once('-'));
    let is_exact =
        numbers.is_some_and(|(_, numbers)| numbers.starts_with(|c: char| c.is_ascii_digit()));
    is_exact && asked != answering && !answering.is_empty() && !answering.starts_with("arn:")
}
