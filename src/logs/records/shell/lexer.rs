//! Splits a shell script into simple commands. It knows quotes, redirections and here-documents,
//! which is enough to tell a command's name and operands from the text it carries.

/// Words that come before a program.
const PREFIXES: [&str; 13] = [
    "timeout", "sudo", "time", "command", "env", "if", "then", "else", "elif", "do", "while", "{",
    "!",
];

/// How a command is joined to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Joint {
    /// `;`, `||` or a new line.
    #[default]
    Other,
    And,
    Pipe,
    Background,
}

#[derive(Debug, Default)]
pub struct ShellCommand {
    pub words: Vec<String>,
    /// The target of `<`.
    pub input: Option<String>,
    /// The target of `>` or `>>` on standard output, and whether it appends.
    pub output: Option<(String, bool)>,
    pub has_here_document: bool,
    /// Open parentheses around it: a `cd` inside them ends with them.
    pub depth: usize,
    pub joint: Joint,
}

impl ShellCommand {
    /// The program and its arguments.
    pub fn invocation(&self) -> &[String] {
        let is_prefix = |word: &&String| {
            PREFIXES.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|c: char| c.is_ascii_digit())
        };
        &self.words[self.words.iter().take_while(is_prefix).count()..]
    }
}

/// What the next word is for.
#[derive(Clone, Copy, Default)]
enum Role {
    #[default]
    Operand,
    Input,
    Output,
    Append,
    Delimiter,
    Ignored,
}

/// What is left of a script. Most of a long one is text that it carries, which is passed over in one step.
#[derive(Default)]
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn next_if(&mut self, is_wanted: impl Fn(&char) -> bool) -> Option<char> {
        let next = self.0.chars().next().filter(is_wanted)?;
        self.0 = &self.0[next.len_utf8()..];
        Some(next)
    }

    fn next(&mut self) -> Option<char> {
        self.next_if(|_| true)
    }

    /// All that comes before the first of `stops`, which are ASCII marks or spaces.
    fn until(&mut self, stops: &[u8]) -> &'a str {
        let end = match *stops {
            [only] => memchr::memchr(only, self.0.as_bytes()),
            [a, b, c] => memchr::memchr3(a, b, c, self.0.as_bytes()),
            _ => (self.0.bytes()).position(|byte| {
                !byte.is_ascii_alphanumeric()
                    && stops
                        .iter()
                        .fold(false, |is_stop, stop| is_stop | (*stop == byte))
            }),
        };
        let taken;
        (taken, self.0) = self.0.split_at(end.unwrap_or(self.0.len()));
        taken
    }
}

#[derive(Default)]
struct Lexer<'a> {
    chars: Rest<'a>,
    commands: Vec<ShellCommand>,
    command: ShellCommand,
    word: Option<String>,
    role: Role,
    depth: usize,
    /// Of here-documents whose bodies start on the next line.
    delimiters: Vec<String>,
}

pub fn commands(script: &str) -> Vec<ShellCommand> {
    let mut lexer = Lexer {
        chars: Rest(script),
        ..Lexer::default()
    };
    while let Some(c) = lexer.chars.next() {
        lexer.step(c);
    }
    lexer.end_command();
    lexer.commands
}

impl Lexer<'_> {
    fn step(&mut self, c: char) {
        match c {
            ' ' | '\t' | '\r' => self.end_word(),
            '\n' => {
                self.end_command();
                let delimiters = std::mem::take(&mut self.delimiters);
                self.skip_here_documents(delimiters);
            }
            '#' if self.word.is_none() => _ = self.chars.until(b"\n"),
            '&' if self.chars.0.starts_with('>') => self.end_word(),
            ';' => self.end_command(),
            '&' | '|' => self.join(c),
            '(' | ')' => {
                self.end_command();
                self.depth = self
                    .depth
                    .saturating_add_signed(if c == '(' { 1 } else { -1 });
            }
            '<' | '>' => self.redirect(c),
            '\\' => {
                if let Some(escaped) = self.chars.next().filter(|&c| c != '\n') {
                    self.push(escaped);
                }
            }
            '\'' | '"' | '`' => self.quoted(c),
            '$' if self.eat('(') => self.substitution(),
            c => {
                self.push(c);
                self.push_until(b" \t\r\n;&|()<>\\'\"`$");
            }
        }
    }

    fn join(&mut self, c: char) {
        self.end_command();
        let joint = match (c, self.eat(c)) {
            ('&', true) => Joint::And,
            ('&', false) => Joint::Background,
            (_, true) => Joint::Other,
            (_, false) => {
                // `|&` pipes standard error too.
                self.eat('&');
                Joint::Pipe
            }
        };
        if let Some(last) = self.commands.last_mut() {
            last.joint = joint;
        }
    }

    fn eat(&mut self, expected: char) -> bool {
        self.chars.next_if(|&c| c == expected).is_some()
    }

    fn push(&mut self, c: char) {
        self.word.get_or_insert_default().push(c);
    }

    fn push_until(&mut self, stops: &[u8]) {
        let text = self.chars.until(stops);
        self.word.get_or_insert_default().push_str(text);
    }

    fn quoted(&mut self, quote: char) {
        let word = self.word.get_or_insert_default();
        word.extend((quote == '`').then_some('$'));
        while let Some(c) = self.chars.next_if(|&c| c != quote) {
            match c {
                '\\' if quote != '\'' => {
                    let escaped = self.chars.next_if(|c| matches!(c, '"' | '\\' | '$' | '`'));
                    self.push(escaped.unwrap_or(c));
                }
                '$' if quote == '"' && self.eat('(') => self.substitution(),
                c => {
                    self.push(c);
                    self.push_until(&[quote as u8, b'\\', b'$']);
                }
            }
        }
        self.chars.next();
    }

    /// Steps over `$(…)`. What it prints goes to another command and is not shown to the model.
    fn substitution(&mut self) {
        self.push('$');
        let (mut depth, mut delimiters) = (1, Vec::new());
        while depth > 0
            && let Some(c) = self.chars.next()
        {
            match c {
                '(' => depth += 1,
                ')' => depth -= 1,
                '\\' => drop(self.chars.next()),
                '\'' | '"' => {
                    self.chars.until(&[c as u8]);
                    self.chars.next();
                }
                '<' if self.eat('<') && !self.eat('<') => {
                    while self.chars.next_if(|c| matches!(c, '-' | ' ')).is_some() {}
                    let word = std::iter::from_fn(|| {
                        self.chars.next_if(|c| !c.is_whitespace() && *c != ')')
                    });
                    let unquoted = word.filter(|c| !matches!(c, '\'' | '"' | '\\'));
                    delimiters.push(unquoted.collect());
                }
                '\n' => self.skip_here_documents(std::mem::take(&mut delimiters)),
                _ => {}
            }
        }
    }

    fn redirect(&mut self, c: char) {
        let descriptor = self
            .word
            .take_if(|word| matches!(word.as_bytes(), [b'0'..=b'9']));
        self.end_word();
        let is_doubled = self.eat(c);
        self.role = if self.eat('&') || descriptor.is_some_and(|number| number.as_str() > "1") {
            Role::Ignored
        } else if c == '>' {
            self.eat('|');
            if is_doubled {
                Role::Append
            } else {
                Role::Output
            }
        } else if !is_doubled {
            Role::Input
        } else {
            self.command.has_here_document = true;
            self.eat('-');
            if self.eat('<') {
                Role::Ignored
            } else {
                Role::Delimiter
            }
        };
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match std::mem::take(&mut self.role) {
            Role::Operand => self.command.words.push(word),
            Role::Input => self.command.input = Some(word),
            Role::Output => self.command.output = Some((word, false)),
            Role::Append => self.command.output = Some((word, true)),
            Role::Delimiter => self.delimiters.push(word),
            Role::Ignored => {}
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.role = Role::Operand;
        self.command.depth = self.depth;
        let command = std::mem::take(&mut self.command);
        if !command.words.is_empty() {
            self.commands.push(command);
        }
    }

    fn skip_here_documents(&mut self, delimiters: Vec<String>) {
        for delimiter in delimiters {
            while !self.chars.0.is_empty() {
                let line = self.chars.until(b"\n");
                self.chars.next();
                if line.trim() == delimiter {
                    break;
                }
            }
        }
    }
}
