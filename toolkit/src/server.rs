//! Serves the playground's static files, on loopback only.

use std::fs;
use std::io::{self, ErrorKind};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use oxhttp::Server;
use oxhttp::model::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use percent_encoding::percent_decode_str;

/// Where links point unless they are told otherwise.
pub const DEFAULT_PORT: u16 = 8642;

/// The file that every site has.
pub const FRONT_PAGE: &str = "index.html";

/// The address of the playground that is served at `port`.
pub fn address(port: u16) -> String {
    format!("http://{}:{port}/", Ipv4Addr::LOCALHOST)
}

/// Serves the files in `site` until the process ends. `ready` gets the address once it can be opened.
pub fn serve(site: &Path, port: u16, ready: impl FnOnce(&str)) -> io::Result<()> {
    let site = site.canonicalize()?;
    let server = Server::new(move |request| respond(&site, request)).bind((Ipv4Addr::LOCALHOST, port));
    let listening = server.spawn().map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => io::Error::other(format!("port {port} is in use; choose another with --port")),
        _ => io::Error::other(format!("cannot listen on port {port}: {error}")),
    })?;
    ready(&address(port));
    listening.join()
}

fn respond(site: &Path, request: &Request<Body>) -> Response<Body> {
    let refusal = |status: StatusCode| (status, "text/plain", status.to_string().into_bytes());
    let found = || find(site, request.uri().path()).and_then(|file| Some((media_type(&file), fs::read(file).ok()?)));
    let (status, media_type, bytes) = match *request.method() {
        Method::GET | Method::HEAD => match found() {
            Some((media_type, bytes)) => (StatusCode::OK, media_type, bytes),
            None => refusal(StatusCode::NOT_FOUND),
        },
        _ => refusal(StatusCode::METHOD_NOT_ALLOWED),
    };
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, media_type)
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(CACHE_CONTROL, "no-cache")
        .body(if request.method() == Method::HEAD { Body::empty() } else { bytes.into() })
        .expect("the headers are valid")
}

/// The file that a request's path names, if that is inside the site and not hidden.
fn find(site: &Path, path: &str) -> Option<PathBuf> {
    let mut file = site.to_owned();
    for name in percent_decode_str(path).decode_utf8().ok()?.split('/') {
        // On Windows, a backslash or a drive's colon would start another path.
        if name.starts_with('.') || name.contains(['\\', ':']) {
            return None;
        }
        file.extend(Some(name).filter(|name| !name.is_empty()));
    }
    if file.is_dir() {
        file.push(FRONT_PAGE);
    }
    // A symbolic link may lead outside.
    file.canonicalize().ok().filter(|file| file.starts_with(site) && file.is_file())
}

fn media_type(file: &Path) -> &'static str {
    match file.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "json" => "application/json",
        "wasm" => "application/wasm",
        "svg" => "image/svg+xml",
        _ => "application/octet-stream",
    }
}
