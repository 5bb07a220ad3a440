//! An adapter between nyro-conformance and a converter in Rust. Put your library behind `convert` and `convert_stream`.

use base64::prelude::{Engine, BASE64_STANDARD};
use serde_json::{json, Value};
use std::error::Error;
use std::io::stdin;

/// `op` is "request", "response" or "error". `None` means that the pair of protocols is not supported.
fn convert(_op: &str, source: &str, target: &str, body: &str) -> Result<Option<String>, Box<dyn Error>> {
    Ok((source == target).then(|| body.to_owned()))
}

/// A chunk may end anywhere, even inside a character.
fn convert_stream(source: &str, target: &str, chunks: Vec<Vec<u8>>) -> Result<Option<Vec<Vec<u8>>>, Box<dyn Error>> {
    Ok((source == target).then_some(chunks))
}

fn reply_to(message: &Value) -> Result<Option<Value>, Box<dyn Error>> {
    let text = |name: &str| message[name].as_str().unwrap_or_default();
    if text("op") != "stream" {
        let body = convert(text("op"), text("source"), text("target"), text("body"))?;
        return Ok(body.map(|body| json!({ "body": body })));
    }
    let encoded: Vec<String> = serde_json::from_value(message["chunks"].clone())?;
    let chunks = encoded.iter().map(|chunk| BASE64_STANDARD.decode(chunk)).collect::<Result<_, _>>()?;
    Ok(convert_stream(text("source"), text("target"), chunks)?.map(|chunks| {
        let encoded: Vec<String> = chunks.iter().map(|chunk| BASE64_STANDARD.encode(chunk)).collect();
        json!({ "chunks": encoded })
    }))
}

fn main() -> Result<(), Box<dyn Error>> {
    for line in stdin().lines() {
        let reply = match reply_to(&serde_json::from_str(&line?)?) {
            Ok(Some(reply)) => reply,
            Ok(None) => json!({ "unsupported": true }),
            Err(error) => json!({ "refused": error.to_string() }),
        };
        println!("{reply}");
    }
    Ok(())
}
