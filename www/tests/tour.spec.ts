// Each example of the tour still makes its point.
import manifest from "../tour/tour.json" with { type: "json" };
import { expect, finished, open, test } from "./playground";

interface Point {
  /** How often each text occurs in the graph. */
  graph: Record<string, number>;
  /** How often within its loops. */
  loops?: Record<string, number>;
  /** What the step on show says. */
  step?: string;
  /** What the pane under the editor says. */
  story?: string[];
}

const points: Record<string, Point> = {
  "A first look": { graph: { "JSMultiply 2,": 1 }, step: "constant-cell", story: ["only ever held 2"] },
  "A global: from constant to mutable": {
    graph: { LoadField: 1 },
    step: "reassigned on line 10",
    story: ["from constant to constant-type", "from constant-type to mutable"],
  },
  "Flags: deoptimization and typing": { graph: { JSLoadGlobal: 0, JSStoreGlobal: 0, LoadField: 2, StoreField: 1 } },
  "Flags: deoptimization only": { graph: { JSLoadGlobal: 2, JSStoreGlobal: 1, LoadField: 0 } },
  "Flags: typing only": { graph: { JSLoadGlobal: 0, JSStoreGlobal: 1, LoadField: 3 } },
  "Flags: neither": { graph: { JSLoadGlobal: 3, JSStoreGlobal: 1 } },
  "A closure slot, folded": { graph: { ", 3": 1 }, step: "immutable-slot", story: ["Context chain"] },
  "A closure slot, refused": { graph: {}, step: "slot-may-be-uninitialized", story: ["loaded or stored before"] },
  "Order: fixpoint": { graph: { JSCall: 0 } },
  "Order: before inlining": { graph: { JSCall: 0 } },
  "Order: after inlining": { graph: { JSCall: 2 }, story: ["the inliner ran before"] },
  "One conversion, reused": { graph: {}, step: "cached-conversion", story: ["A cheaper instruction"] },
  "valueOf forbids reuse": { graph: { JSToNumber: 2 } },
  "A bounds check disappears": { graph: { LoadTypedElement: 1, CheckBounds: 0 }, step: "so the check cannot fail" },
  "Deoptimizing an inlined call": {
    graph: { "half, inlined": 1 },
    story: ["it met 5 and 2", "frame of half", "frame of middle", "frame of centre"],
  },
  "A second shape": { graph: { CompareMaps: 2 }, story: ["shape that had not been seen"] },
  "Too large to inline": { graph: { JSCall: 1 }, step: "the limit for one callee is 10" },
  "Entering a running loop": { graph: { Parameter: 0 }, story: ["in the middle of the loop"] },
  "A load is remembered": { graph: { "LoadField [.balance]": 1, CheckMaps: 1 }, step: "known-value" },
  "Objects that never exist": { graph: { Allocate: 0, LoadField: 0, StoreField: 0 }, story: ["is put off until"] },
  "Work leaves a loop": {
    graph: { "LoadField [.seed]": 1 },
    loops: { LoadField: 0, CheckMaps: 0 },
    step: "invariant-load",
  },
  "Bounds, checked at both ends": {
    graph: { CheckBounds: 2 },
    loops: { LoadTypedElement: 1, CheckBounds: 0 },
    step: "bounds-at-both-ends",
  },
  "Four turns at once": {
    graph: { "loop on line": 2, BeginVectors: 1 },
    step: "runs 4 turns",
    story: ["turns at once"],
  },
};

test("every example makes its point", async ({ page }) => {
  expect(Object.keys(points)).toEqual(manifest.map(({ title }) => title));
  await open(page);
  for (const [index, [title, point]] of Object.entries(points).entries()) {
    await test.step(title, async () => {
      await page.locator("#tour").selectOption(String(index));
      await finished(page);
      await page.getByRole("button", { name: "Text", exact: true }).click();
      const lines = ((await page.locator("#graph pre").textContent()) ?? "").split("\n");
      const alive = lines.filter((line) => !line.startsWith("−"));
      const inLoops = alive.filter((line) => line.includes("│"));
      for (const [among, wanted] of [
        [alive, point.graph],
        [inLoops, point.loops ?? {}],
      ] as const) {
        const count = (text: string) => among.filter((line) => line.includes(text)).length;
        expect(Object.fromEntries(Object.keys(wanted).map((text) => [text, count(text)]))).toEqual(wanted);
      }
      await expect(page.locator("#step")).toContainText(point.step ?? "After");
      for (const text of point.story ?? []) await expect(page.locator("#story")).toContainText(text);
      await expect(page.locator("#notice")).toBeEmpty();
    });
  }
});
