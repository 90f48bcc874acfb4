// A write to `arguments` shows in a parameter wherever that can still be read.
function overwrite(list) {
  list[0] = "written";
  return "result";
}
let read;
function plain(value) {
  if (value) return overwrite(arguments);
  return value;
}
function captured(value) {
  read = () => value;
  return overwrite(arguments);
}
function guarded(value) {
  try {
    return overwrite(arguments);
  } finally {
    read = value;
  }
}
function followed(value) {
  return ((_, last) => last)(overwrite(arguments), value);
}
function assigned(value) {
  value = "assigned";
  return ((list) => list[0])(arguments);
}
console.log(plain(1), plain(0), captured(1), read(), guarded(1), read, followed(1), assigned(1));
