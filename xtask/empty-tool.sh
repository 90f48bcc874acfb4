#!/bin/sh
# Stands in for another system's C compiler and archiver during `cargo check`: it makes their outputs, empty.
for argument; do
  case $argument in
    -out:*) : > "${argument#-out:}" ;;
    *.a) : > "$argument" ;;
  esac
done
