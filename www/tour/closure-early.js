function setUp() {
  const base = 10;
  function read() {
    return offset === undefined ? base : offset;
  }
  // read gets hot before offset has its value.
  for (let i = 0; i < 1000; i++) read();
  var offset = 32;
  return read();
}
console.log(setUp());
