//! One test: its front matter, and running it as the suite's INTERPRETING.md describes.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use fanlight::bytecode::{Source, compile_module, compile_script};
use fanlight::engine::{self, Engine, Failure};
use fanlight::pipeline::Pipeline;

use crate::Options;
use crate::realm::{TestHost, define_host_object};

/// What Fanlight leaves out: other standards, shared memory, what browsers alone have, and all that came after 2025.
const LEFT_OUT_FEATURES: &str = "Temporal Atomics Atomics.pause Atomics.waitAsync SharedArrayBuffer IsHTMLDDA \
    Array.fromAsync Error.isError Iterator.prototype.join Math.sumPrecise ShadowRealm await-dictionary decorators \
    error-stack-accessor explicit-resource-management export-defer immutable-arraybuffer import-bytes import-defer \
    import-text iterator-chunking iterator-includes iterator-sequencing joint-iteration json-parse-with-source \
    legacy-regexp nonextensible-applies-to-private source-phase-imports source-phase-imports-module-source \
    uint8array-base64 upsert";

pub struct Case {
    path: String,
    text: String,
    harness: std::path::PathBuf,
}

impl Case {
    pub fn read(checkout: &Path, test: &str) -> Result<Self> {
        let path = checkout.join("test").join(test);
        let text = std::fs::read_to_string(&path)?;
        Ok(Self { path: path.to_string_lossy().into_owned(), text, harness: checkout.join("harness") })
    }

    /// The words under a top-level key of the front matter, whichever way YAML spells the list.
    fn words(&self, key: &str) -> Vec<&str> {
        let matter = self.text.split_once("/*---").and_then(|(_, rest)| rest.split_once("---*/")).unwrap_or_default().0;
        let mut lines = matter.split(['\n', '\r']).filter(|line| !line.is_empty());
        let Some(first) = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':')) else { return Vec::new() };
        let lines = [first].into_iter().chain(lines.take_while(|line| line.starts_with(' ')));
        lines.flat_map(|line| line.split([' ', ',', '[', ']'])).filter(|word| !matches!(*word, "" | "-")).collect()
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.words("flags").contains(&flag)
    }

    pub fn is_left_out(&self) -> bool {
        self.words("features").iter().any(|feature| LEFT_OUT_FEATURES.split(' ').any(|left_out| left_out == *feature))
    }

    /// Runs the test in each mode that it allows, and says why it failed.
    pub fn run(&self, options: &Options) -> Result<(), String> {
        if !self.has_flag("onlyStrict") {
            self.run_text(options, self.text.clone())?;
        }
        if ["noStrict", "raw", "module"].iter().any(|flag| self.has_flag(flag)) {
            return Ok(());
        }
        self.run_text(options, format!("\"use strict\";{}", self.text)).map_err(|why| format!("(strict) {why}"))
    }

    fn run_text(&self, options: &Options, text: String) -> Result<(), String> {
        let negative = self.words("negative");
        let expected = |key| negative.iter().skip_while(|word| **word != key).nth(1).copied();
        let source = Rc::new(Source::new(&self.path, text));
        let compiled = if self.has_flag("module") { compile_module(source, true) } else { compile_script(source) };
        let script = match (compiled, expected("phase:") == Some("parse")) {
            (Ok(script), false) => script,
            (Err(_), true) => return Ok(()),
            (Ok(_), true) => return Err("expected an early error".into()),
            (Err(error), false) => return Err(format!("does not compile: {}", error.message)),
        };

        let output = Rc::new(RefCell::new(Vec::new()));
        let pipeline = Pipeline { eager: options.eager, ..Pipeline::default() };
        let settings =
            engine::Options { tier: options.tier, pipeline, gc_stress: options.gc_stress, ..Default::default() };
        let mut engine = Engine::new(settings, TestHost(output.clone()));
        let vm = engine.vm();
        vm.run_for_host(define_host_object).map_err(|failure| failure.message)?;
        self.load_harness(&mut engine)?;
        let vm = engine.vm();
        let outcome = vm.run_for_host(|vm| vm.run_script(&script)).map(drop);
        // The suite takes no notice of unhandled rejections, unless a module ends in one.
        let outcome =
            outcome.and_then(|()| vm.run_jobs().or_else(|failure| expected("type:").map_or(Ok(()), |_| Err(failure))));
        match (outcome, expected("type:")) {
            (Err(Failure { message, .. }), Some(name)) if message.contains(name) => return Ok(()),
            (Err(failure), _) => return Err(failure.message),
            (Ok(()), Some(name)) => return Err(format!("expected a {name}")),
            (Ok(()), None) => {}
        }
        if let Some(abandoned) = engine.stats().abandoned.first() {
            return Err(format!("a compilation was abandoned: {}", abandoned.reason));
        }
        match output.take().into_iter().find(|line| line.starts_with("Test262:Async")) {
            Some(line) if line != "Test262:AsyncTestComplete" => Err(line),
            None if self.has_flag("async") => Err("never finished".into()),
            _ => Ok(()),
        }
    }

    fn load_harness(&self, engine: &mut Engine) -> Result<(), String> {
        let always = if self.has_flag("raw") { &[][..] } else { &["assert.js", "sta.js"] };
        let when_async = self.has_flag("async").then_some("doneprintHandle.js");
        for name in always.iter().copied().chain(when_async).chain(self.words("includes")) {
            let text = std::fs::read_to_string(self.harness.join(name)).map_err(|error| format!("{name}: {error}"))?;
            engine
                .run_script(Rc::new(Source::new(name, text)))
                .map_err(|failure| format!("{name}: {}", failure.message))?;
        }
        Ok(())
    }
}
