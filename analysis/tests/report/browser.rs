//! Drives headless Chromium over its debugging pipe.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync \
    --remote-debugging-pipe --window-size=1400,1000";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads commands from descriptor 3 and replies on 4.
        let mut process = Command::new("sh")
            .args(["-c", "exec chromium \"$@\" 3<&0 4>&1 >/dev/null", "sh"])
            .args(FLAGS.split_whitespace())
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        browser.run(
            "if (document.readyState != 'complete') await new Promise((done) => onload = done)",
        );
        browser
    }

    /// Runs statements, in which `$` and `$$` select elements, and waits for the view to be painted.
    /// Gives what they return.
    #[track_caller]
    pub fn run(&mut self, statements: &str) -> Value {
        let expression = format!(
            "(async () => {{
                const $ = (selector) => document.querySelector(selector);
                const $$ = (selector) => [...document.querySelectorAll(selector)];
                const result = await (async () => {{ {statements} }})();
                for (let wait = 0; $('#view').ariaBusy != 'false'; wait++) {{
                    if (wait > 3000) throw Error('the view was never painted');
                    await new Promise((done) => setTimeout(done, 20));
                }}
                return result;
            }})()"
        );
        let request =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{statements}: {reply}");
        reply["result"]["value"].take()
    }

    /// Fails on any script error, and on any load that the page's policy refuses.
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        const NO_BROWSER: &str = "Chromium ended; is `chromium` on PATH?";
        let mut request = json!({ "id": 1, "method": method, "params": parameters });
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        write!(self.process.stdin.as_mut().unwrap(), "{request}\0").expect(NO_BROWSER);
        for message in (&mut self.replies).split(0) {
            let mut message: Value = serde_json::from_slice(&message.unwrap()).unwrap();
            let failed = message["method"] == "Runtime.exceptionThrown"
                || message["params"]["entry"]["level"] == "error"
                || !message["error"].is_null();
            assert!(!failed, "{message}");
            if message["id"] == 1 {
                return message["result"].take();
            }
        }
        panic!("{NO_BROWSER}")
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe closes, which `wait` does first.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
