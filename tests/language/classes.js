// Fields, private members, static blocks, super, and what constructors return.
function show(label, run) {
  try {
    console.log(label, JSON.stringify(run()));
  } catch (error) {
    console.log(label, "throws", error?.name ?? error);
  }
}

class Base {
  #count = 0;
  static #made = 0;
  ["com" + "puted"] = this.#step();
  static { Base.ready = this === Base; }
  constructor(...given) { this.given = given; Base.#made++; }
  #step() { return ++this.#count; }
  get #twice() { return this.#count * 2; }
  set #twice(value) { this.#count = value / 2; }
  bump() { this.#twice += 2; return this.#count; }
  overwrite() { this.#step = 1; }
  static has(object) { return #count in object && #step in object; }
  static made() { return this.#made; }
}
class Derived extends Base { own = () => super.bump(); }
show("fields", () => [new Derived(1, 2), new Derived().own(), Base.ready, Base.made()]);
show("brands", () => [Base.has(new Derived()), Base.has({})]);
show("wrong receiver", () => Base.prototype.bump.call({}));
show("private statics are not inherited", () => Derived.made());
show("private methods are constant", () => new Base().overwrite());
show("without new", () => Base());
show("this before super", () => new (class extends Base { constructor() { this.a; super(); } })());
show("super twice", () => new (class extends Base { constructor() { (() => super())(); super(); } })());
show("no super", () => new (class extends Base { constructor() {} })());
show("returns a primitive", () => new (class extends Base { constructor() { try { return 1; } catch { return {}; } } })());
show("super in finally", () => new (class extends Base { constructor() { try { return; } finally { super(3); } } })().given);
show("its own name", () => { class A extends A {} });
show("super in literals", () => { const o = { __proto__: { v: 1 }, f() { super.w = 2; return { v: super.v, g() {} }; } }; return [o.f(), o]; });
show("extends builtins", () => { class List extends Array {} const list = List.of(1, 2).map((n) => n); return [list instanceof List, list.slice(1) instanceof List, list.length]; });
show("text", () => [String(class { static /* c */ m() {} }.m), String(class A {})]);
show("new.target revokes itself", () => { const { proxy, revoke } = Proxy.revocable(function () {}, { get: () => revoke() }); return new proxy(); });
