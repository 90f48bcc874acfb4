// Guards a push that widens the first array ever to leave its shape, in code that also counts on that shape.
class Row extends Array {}
const [reals, others, words] = [new Row(), new Row(), new Row()];
function add(row, value) { row.push(value); }
add(reals, 1.5);
for (let i = 0; i < 20; i++) { add(others, 1.5); add(words, "y"); }
function run(row) { add(row, "s"); return reals[reals.length - 1] + 1; }
for (let i = 0; i < 2000; i++) { run(words); words.length = 1; }
console.log(run(reals));
