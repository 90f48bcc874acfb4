name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # `cargo install --git` cannot clone a shallow checkout.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install 1.95.0 --component clippy,rustfmt && rustup default 1.95.0
      - run: .ci/run
      - run: cargo xtask test install

  site:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup default 1.95.0
      - run: cargo xtask site
      - uses: actions/upload-artifact@v4
        with:
          name: site
          path: www/dist

  package:
    needs: site
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, so that the archive asks for an old glibc.
        system: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95.0
      - run: cargo test --locked --profile checked --no-fail-fast
      - uses: actions/download-artifact@v5
        with:
          name: site
          path: target/site
      - run: cargo xtask dist --site target/site
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.system }}
          path: target/dist/*.tar.gz

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [checks, package]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: archive-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
