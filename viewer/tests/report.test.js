// The reports, used as a reader would use them. Run by scripts/check-viewer.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { test } from "node:test";
import { ROLES, STATES } from "../src/states.js";
import { card, clickTheMiddle, count, drawn, findBody, picture } from "./browser.js";
import { pixelsOf, report, slideTo, visit } from "./browser.js";

/** @import { Page } from "playwright-core" */

const DECIDED = STATES.filter((state) => state !== "unfrozen");

test("a plank of the bridge says why it is awake, and later why it sleeps", async () => {
  const { file, result } = report("run bridge --backend cpu");
  await visit(file, async (page) => {
    await slideTo(page, 20);
    assert.equal(await count(page, "awake"), 100);
    const red = await pixelsOf(page, ROLES.awake.colour);
    assert.ok(red.length > 500, `${red.length} red pixels`);
    await page.getByLabel("The scene").click({ position: red[red.length >> 1] });
    await drawn(page);
    const moving = await card(page);
    assert.equal(moving.state, "awake");
    assert.match(moving.reason, /speed|acceleration|drift/);

    await slideTo(page, result.steps);
    assert.equal(await count(page, "asleep"), 100);
    const still = await card(page);
    assert.deepEqual([still.name, still.state], [moving.name, "asleep"]);
    assert.notEqual(still.reason, moving.reason);
    assert.equal((await pixelsOf(page, ROLES.awake.colour)).length, 0);

    await slideTo(page, 20);
    assert.deepEqual(await card(page), moving);
  });
});

test("each state has its own outline, and sleepers have none", async () => {
  const { file } = report("replay - --backend cpu --policy frontier", [
    { op: "body", id: "floor", kind: "static", position: [0, -1, 0] },
    { op: "body", id: "restless", can_sleep: false },
    { op: "body", id: "neighbour", position: [1, 0, 0] },
    { op: "body", id: "loner", position: [3, 0, 0], asleep: true },
    { op: "link", id: 1, a: "restless", b: "neighbour" },
    { op: "link", id: 2, a: "neighbour", b: "floor" },
    { op: "step", count: 60 },
    { op: "body", id: "newcomer", position: [2, 0, 0] },
  ]);
  await visit(file, async (page) => {
    for (const state of DECIDED) assert.equal(await count(page, state), 1, state);
    const outlined = { awake: "restless", checking: "neighbour", pending: "newcomer" };
    for (const state of /** @type {const} */ (["awake", "checking", "pending"])) {
      const ring = await pixelsOf(page, ROLES[state].colour);
      assert.ok(ring.length > 100, `${ring.length} pixels for ${state}`);
      const [x, y] = [ring.map((at) => at.x), ring.map((at) => at.y)].map(
        (values) => (Math.min(...values) + Math.max(...values)) / 2,
      );
      await page.getByLabel("The scene").click({ position: { x, y } });
      await drawn(page);
      const shown = await card(page);
      assert.deepEqual([shown.name, shown.state], [outlined[state], state]);
    }
  });
});

test("it plays by itself, orbits, zooms, and colours by island", async () => {
  const { file } = report("run stacks --bodies 40 --steps 60 --backend cpu");
  const use = async (/** @type {Page} */ page) => {
    await page.getByText("step 60 ·").waitFor();
    const start = await picture(page);
    const changes = {
      orbit: async () => {
        await page.mouse.move(600, 300);
        await page.mouse.down();
        await page.mouse.move(700, 320);
        await page.mouse.up();
      },
      zoom: () => page.mouse.wheel(0, -400),
      islands: () => page.getByLabel("Colour by").selectOption("island"),
      seeThrough: () => page.getByLabel("See through sleepers").check(),
    };
    let before = start;
    for (const [name, change] of Object.entries(changes)) {
      await change();
      const after = await picture(page);
      assert.ok(!after.equals(before), `${name} changed nothing`);
      before = after;
    }
    assert.ok(await page.locator(".card").isHidden(), "a drag selected a body");

    await page.getByLabel("See through sleepers").uncheck();
    await page.getByLabel("Colour by").selectOption("state");
    await page.getByText("Reset view").click();
    assert.ok((await picture(page)).equals(start), "the view did not reset");

    await page.locator(".timeline .u-over").click();
    await page.getByText(/step 3[01] ·/).waitFor();
  };
  await visit(file, use, { playing: true });
});

test("names from a trace stay text", async () => {
  const id = `</script><!--<script><b id="injected">{data} & "é" \u2028</b>`;
  const { file } = report("replay - --backend cpu", [
    { op: "body", id, velocity: [1, 0, 0] },
    { op: "step" },
  ]);
  await visit(file, async (page) => {
    await clickTheMiddle(page);
    assert.equal(await page.locator(".card .name").textContent(), id);
    assert.equal(await page.locator("#injected").count(), 0);
  });
});

test("a body is shown only while it exists, though another takes its place", async () => {
  const { file } = report("replay - --backend cpu", [
    { op: "body", id: "first", can_sleep: false },
    { op: "step", count: 5 },
    { op: "remove", id: "first" },
    { op: "step", count: 5 },
    { op: "body", id: "second", asleep: true },
    { op: "step", count: 5 },
  ]);
  await visit(file, async (page) => {
    for (const [step, name] of Object.entries({ 15: "second", 3: "first", 8: "" })) {
      await slideTo(page, Number(step));
      await clickTheMiddle(page);
      assert.equal(await page.getByLabel("Body").inputValue(), name);
    }
  });
});

test("a trace with no bodies and no steps still opens", async () => {
  await visit(report("replay - --backend cpu", [{ op: "world" }]).file, async (page) => {
    assert.equal(await count(page, "awake"), 0);
  });
});

test("a large run is thinned under 20 MB, says so, and is right at each step it shows", async () => {
  const ids = Array.from({ length: 13_000 }, () => randomBytes(60).toString("base64"));
  const speed = (/** @type {number} */ step) => 10 + step / 2;
  const steps = Array.from({ length: 100 }, (_, step) => [
    ...ids.slice(1).map((id, at) => ({
      op: "state",
      id,
      position: [at % 100, 9 * Math.random(), at / 100 + Math.random()],
      velocity: [1 + 9 * Math.random(), 0, 0],
    })),
    { op: "state", id: ids[0], velocity: [speed(step + 1), 0, 0] },
    { op: "step" },
  ]);
  const bodies = ids.map((id) => ({ op: "body", id, radius: 0.05 }));
  const { file } = report("replay - --backend cpu", [...bodies, ...steps.flat()]);
  assert.ok(statSync(file).size < 20e6, `${statSync(file).size} bytes`);
  await visit(file, async (page) => {
    const notice = await page.locator(".thinning").innerText();
    assert.match(notice, /one step in \d+, and 11,000 of 13,000 bodies/);
    assert.equal(await count(page, "awake"), 13_000);
    await findBody(page, ids[0]);
    for (const step of [100, 96, 1]) {
      await slideTo(page, step);
      assert.match(await page.locator(".moment").innerText(), RegExp(`^step ${step} `));
      assert.match((await card(page)).reason, RegExp(`\\b${speed(step)}\\b`));
    }
  });
});

test("compare plays any two runs side by side", async () => {
  const { file, result } = report("compare rotor-pile --bodies 56 --steps 200 --backend cpu");
  await visit(file, async (page) => {
    const [left, right] = await page.locator(".view").all();
    assert.ok((await count(left, "awake")) > (await count(right, "awake")));
    for (const [at, row] of result.entries()) {
      const view = at % 2 ? left : right;
      await view.getByLabel("Run").selectOption(row.label);
      await drawn(page);
      for (const state of DECIDED) assert.equal(await count(view, state), row[state], row.label);
    }
  });
});

test("without WebGL the page says so, and still explains a body", async () => {
  const { file } = report("replay - --backend cpu", [{ op: "body", id: 7 }, { op: "step" }]);
  const use = async (/** @type {Page} */ page) => {
    assert.ok(await page.getByText("needs WebGL 2").isVisible());
    await findBody(page, "7");
    assert.equal((await card(page)).state, "awake");
  };
  await visit(file, use, { flags: ["--disable-3d-apis"] });
});

test("bench plots every case, with a line for each back end and peer, on round ticks", async () => {
  const { file, result } = report("bench --quick");
  await visit(file, async (page) => {
    assert.ok(result.length > 0);
    for (const row of result) {
      const heading = page.getByRole("heading", { name: row.case, exact: true });
      const legend = await page
        .locator("section", { has: heading })
        .locator(".u-legend")
        .innerText();
      assert.ok(legend.includes(row.backend) && legend.includes(row.peer ?? ""), legend);
    }
    // The ticks are painted, so only the canvas sees them.
    await page.evaluate(() => {
      CanvasRenderingContext2D.prototype.fillText = (text) => (document.title += `|${text}`);
    });
    await page.setViewportSize({ width: 1000, height: 720 });
    await page.waitForFunction(() => document.title.includes("|"));
    const ticks = (await page.title()).split("|").filter((text) => /^\d/.test(text));
    assert.ok(ticks.length > 10, ticks.join());
    for (const tick of ticks) assert.match(tick, /^[125]0*[KMBT]?$/);
  });
});
