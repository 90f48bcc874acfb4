//! `fanlight serve`, on a site and a port of the test's own.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Child;

use crate::support::*;

struct Server {
    process: Child,
    port: u16,
}

impl Server {
    /// Serves `NAME/site`, which has a secret beside it and a hidden one inside.
    fn start(name: &str) -> Self {
        fs::create_dir_all(temporary(name).join("site/assets")).unwrap();
        for (path, text) in [
            ("secret.txt", "secret"),
            ("site-secret.txt", "secret"),
            ("site/.hidden", "secret"),
            ("site/index.html", "front page"),
            ("site/assets/an engine.wasm", "module"),
        ] {
            file(&format!("{name}/{path}"), text);
        }
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let mut process = start(&mut command(&format!("serve --site {name}/site --port {port}")), "");
        let announcement = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let server = Self { process, port };
        assert!(announcement.unwrap().unwrap().contains(&format!("http://127.0.0.1:{port}/")));
        server
    }

    fn ask(&self, method: &str, path: &str) -> String {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        let request = format!("{method} {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn the_site_is_served_with_its_media_types() {
    let server = Server::start("served");
    let front = server.ask("GET", "/?from=test");
    assert!(front.contains("text/html") && front.ends_with("front page"), "{front}");
    let module = server.ask("GET", "/assets/an%20engine.wasm");
    assert!(module.contains("application/wasm") && module.ends_with("module"), "{module}");
    assert!(server.ask("HEAD", "/").ends_with("\r\n\r\n"));
    assert!(server.ask("DELETE", "/index.html").starts_with("HTTP/1.1 405"));
    fanlight(&format!("serve --site served/site --port {}", server.port), "").says(2, "is in use");
}

#[test]
fn no_path_leaves_the_site() {
    let server = Server::start("guarded");
    let secret = temporary("guarded/secret.txt");
    #[cfg(unix)]
    {
        let link = temporary("guarded/site/link.txt");
        if !link.exists() {
            std::os::unix::fs::symlink(&secret, link).unwrap();
        }
    }
    let absolute = format!("/{}", secret.display().to_string().replace(' ', "%20"));
    for path in [
        "/../secret.txt",
        "/assets/../../secret.txt",
        "/%2e%2e/secret.txt",
        "/..%2fsecret.txt",
        "/assets%5c..%5c..%5csecret.txt",
        "/%252e%252e/secret.txt",
        "/../site-secret.txt",
        "/.hidden",
        "/link.txt",
        "/index.html%00",
        "/%ff",
        "/assets/",
        &absolute,
    ] {
        let response = server.ask("GET", path);
        assert!(response.starts_with("HTTP/1.1 40") && !response.ends_with("secret"), "{path}: {response}");
    }
}

#[test]
fn a_build_without_the_site_says_how_to_get_it() {
    fanlight("serve", "").says(2, "cargo xtask site");
    fanlight("serve --site nowhere", "").says(2, "it has no index.html");
}
