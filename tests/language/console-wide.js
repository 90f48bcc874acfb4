console.table([{ name: "日本語", mark: "🙂" }, { name: "e\u0301te\u0301", mark: "x" }]);
