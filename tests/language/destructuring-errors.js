// What a pattern says of a value that it cannot take apart.
const missing = undefined, nothing = null, holder = {};
function attempt(work) {
  try {
    work();
  } catch (error) {
    console.log(error.name, error.message);
  }
}
attempt(() => { const { a } = undefined; });
attempt(() => { const { a: renamed, b } = nothing; });
attempt(() => { const { a } = holder.field; });
attempt(() => { let a; ({ a } = missing); });
attempt(() => { const {} = missing; });
attempt(() => { const { ...rest } = nothing; });
attempt(({ a }) => a);
attempt(() => { const [b] = null; });
attempt(() => { const [b] = holder; });
attempt(([b]) => b);
attempt(() => { function* halfway() { yield; const { a } = nothing; } [...halfway()]; });

function first(point) {
  const { x } = point;
  return x;
}
for (let i = 0; i < 2000; i++) first({ x: i });
attempt(() => first(null));
