const numbers = [0, -0.0004, 5, 1234.5, -1234567.8915, 0.256, 999.9995, 1.005, 1e21, NaN, -Infinity, 12345n];
for (const options of [undefined, { style: "currency", currency: "USD" }, { style: "currency", currency: "JPY" }, { style: "percent", maximumFractionDigits: 1 },
  { minimumFractionDigits: 2 }, { maximumFractionDigits: 0, useGrouping: false, minimumIntegerDigits: 2 }]) {
  console.log(numbers.map((number) => number.toLocaleString("en-US", options)).join(" "));
}
console.log([1234.5, 2].toLocaleString("en", { minimumFractionDigits: 1 }));
const date = new Date("2024-03-05T14:07:09Z"), numeric = "numeric", two = "2-digit";
for (const parts of [{}, { weekday: "long" }, { month: "long", year: numeric }, { month: "short", day: numeric }, { hour12: false },
  { weekday: "short", year: numeric, month: "long", day: numeric }, { year: two, month: two, day: two }, { hour: two, minute: two }, { hour: numeric }]) {
  const texts = ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"].map((name) => date[name]("en-US", { timeZone: "UTC", ...parts }));
  console.log(texts.join(" | ").replaceAll("\u202f", " "));
}
for (const options of [{ numeric: true }, { sensitivity: "base" }, { sensitivity: "accent" }, { sensitivity: "case" }]) {
  console.log([["a10", "a2"], ["a", "A"], ["e", "é"], ["x01", "x1"]].map(([left, right]) => left.localeCompare(right, undefined, options)).join());
}
