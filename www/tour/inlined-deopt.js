function half(x) { return x / 2; }
function middle(a, b) { return half(a + b); }

function centre(box) {
  return middle(box.left, box.right);
}

for (let i = 0; i < 1000; i++)
  centre({ left: i, right: i + 2 });
console.log(centre({ left: 0, right: 5 }));
