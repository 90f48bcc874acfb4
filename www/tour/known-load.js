function deposit(account, amount) {
  account.balance += amount;
  account.entries++;
  return account.balance;
}

const savings = { balance: 0, entries: 0 };
for (let i = 0; i < 1000; i++) deposit(savings, 2);
console.log(savings.balance);
