//! Public ssh keys. One that was cut short in copying looks right, and lets nobody in.

use base64::{Engine, engine::general_purpose::STANDARD};

/// The kinds that dropbear takes, and how many fields each has after its name.
const KINDS: [(&str, usize); 7] = [
    ("ssh-ed25519", 1),
    ("ssh-rsa", 2),
    ("ecdsa-sha2-nistp256", 2),
    ("ecdsa-sha2-nistp384", 2),
    ("ecdsa-sha2-nistp521", 2),
    ("sk-ssh-ed25519@openssh.com", 2),
    ("sk-ecdsa-sha2-nistp256@openssh.com", 3),
];

/// `line` as `authorized_keys` should have it, or else what is wrong, to follow the key's name.
pub fn public_key(line: &str) -> Result<String, &'static str> {
    if line.contains("PRIVATE KEY") {
        return Err("is a private key; take the file that ends in .pub");
    }
    let words: Vec<_> = line.split_whitespace().collect();
    let kind = KINDS.iter().find(|(kind, _)| words.first() == Some(kind));
    let &(kind, count) = kind.ok_or("is no public key; one begins like ssh-ed25519")?;
    let blob = words.get(1).and_then(|text| STANDARD.decode(text).ok()).unwrap_or_default();
    let is_whole = fields(&blob).is_some_and(|fields| fields.len() == count + 1 && fields[0] == kind.as_bytes());
    is_whole.then(|| words.join(" ")).ok_or("is damaged; copy it again, whole and on one line")
}

fn fields(mut blob: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while !blob.is_empty() {
        let (length, rest) = blob.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        fields.push(field);
        blob = rest;
    }
    Some(fields)
}
