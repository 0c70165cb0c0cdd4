// The questions that a reader brings to a report. Run by scripts/check-viewer.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ROLES, SELECTED } from "../src/states.js";
import {
  card,
  count,
  drawn,
  findBody,
  picture,
  pixelsOf,
  report,
  slideTo,
  visit,
} from "./browser.js";

/** @import { Locator, Page } from "playwright-core" */

const REPLAY = "replay - --backend cpu";
const FLOOR = { op: "body", id: "floor", kind: "static", position: [0, -1, 0] };

/**
 * @param {Page | Locator} view
 * @param {string} label
 */
function figure(view, label) {
  return view.locator(`.figures dt:text-is("${label}") + dd`).innerText();
}

/** @param {Page} page */
async function stepsShown(page) {
  await drawn(page);
  const moments = await page.locator(".moment").allInnerTexts();
  return moments.map((text) => Number(text.split(" ")[1].replaceAll(",", "")));
}

/**
 * @param {Page} page
 * @param {string} name
 */
async function press(page, name) {
  await page.getByRole("button", { name, exact: true }).first().press("Enter");
  await drawn(page);
}

test("a comparison shows each run's time and error, as --json has them", async () => {
  const { file, result } = report("compare slow-slider --backend cpu");
  await visit(file, async (page) => {
    const view = page.locator(".view").first();
    assert.ok(parseFloat(await figure(view, "worst error")) > 100, "Rapier's error is hidden");
    for (const row of result) {
      await view.getByLabel("Run").selectOption(row.label);
      const figures = {
        "whole run": row.total_ms,
        "as fast as Rapier's": result[1].total_ms / row.total_ms,
        "median error": 1e3 * row.position_error_median,
        "worst error": 1e3 * row.position_error_max,
      };
      for (const [label, value] of Object.entries(figures)) {
        const shown = parseFloat(await figure(view, label));
        assert.ok(Math.abs(shown - value) < 0.0051, `${row.label}, ${label}: ${shown}, ${value}`);
      }
      assert.equal(await figure(view, "skipped"), `${(100 * row.skipped).toFixed(1)}%`);
    }
  });
});

test("a replay lists what moved while it was held asleep", async () => {
  const { file } = report(REPLAY, [
    { op: "body", id: "still", asleep: true },
    { op: "body", id: "creeper", position: [3, 0, 0], radius: 1, asleep: true },
    { op: "step", count: 4 },
    { op: "state", id: "creeper", position: [3.25, 0, 0] },
    { op: "step", count: 9 },
    { op: "remove", id: "creeper" },
    { op: "body", id: "creeper" },
    { op: "step" },
  ]);
  await visit(file, async (page) => {
    assert.equal(await figure(page, "moved while asleep"), "1 body");
    assert.match(
      await page.locator(".strays ol").innerText(),
      /^creeper moved by 0.250* m .*step 5$/,
    );
    await press(page, "step 5");
    assert.deepEqual([(await card(page)).name, await stepsShown(page)], ["creeper", [5]]);
    assert.equal((await card(page)).state, "asleep", "another body has taken its id");
  });
});

test("runs that were thinned apart show the same step", async () => {
  const { file } = report("compare rain --bodies 450 --steps 500 --backend cpu");
  await visit(file, async (page) => {
    const [left, right] = await page.locator(".view").all();
    await left.getByLabel("Run").selectOption("sleep off");
    const notes = [left, right].map((view) => view.locator(".thinning").innerText());
    assert.notEqual(await notes[0], await notes[1]);
    for (const step of [101, 102, 103, 307, 499]) {
      await slideTo(page, step);
      const [one, other] = await stepsShown(page);
      assert.ok(one === other && one <= step && one > step - 16, `${step}: ${one}, ${other}`);
    }
  });
});

test("each brief wake of a long run has a mark, and a frame", async () => {
  const wakes = Array.from({ length: 12 }, (_, at) => 10_501 * at + 10_002);
  const { file } = report(REPLAY, [
    FLOOR,
    { op: "body", id: "box" },
    { op: "link", id: 1, a: "box", b: "floor" },
    ...wakes.flatMap((_, at) => [
      { op: "step", count: at ? 10_501 : 10_001 },
      { op: "wake", id: "box" },
    ]),
    { op: "step", count: 488 },
  ]);
  await visit(file, async (page) => {
    const marks = await page.locator(".surge").all();
    assert.equal(marks.length, 12);
    for (const [at, mark] of marks.entries()) {
      const { x, y } = (await mark.boundingBox()) ?? assert.fail("a mark is hidden");
      await page.mouse.click(x + 2, y + 30);
      assert.deepEqual([await stepsShown(page), await count(page, "awake")], [[wakes[at]], 1]);
    }
    await press(page, "Next wake");
    assert.deepEqual(await stepsShown(page), [wakes[0]]);
  });
});

test("a body that flaps for ever leaves the report its size, and its end", async () => {
  const flap = [{ op: "wake", id: 1 }, { op: "step" }, { op: "sleep", id: 1 }, { op: "step" }];
  const { file } = report(REPLAY, [{ op: "body", id: 1 }, ...Array(9000).fill(flap).flat()]);
  await visit(file, async (page) => {
    const marks = await page.locator(".surge").count();
    assert.ok(marks > 256 && marks <= 2048, `${marks} marks`);
    assert.deepEqual(await stepsShown(page), [18_000]);
  });
});

test("a click explains the body that was clicked, whatever its id", async () => {
  const long = (/** @type {string} */ middle) => "x".repeat(100) + middle + "x".repeat(100);
  const ids = [7, "7", long("a"), long("b")];
  const { file } = report(REPLAY, [
    ...ids.map((id, at) => ({ op: "body", id, position: [0, -at, 0], velocity: [at + 1, 0, 0] })),
    { op: "step" },
  ]);
  await visit(file, async (page) => {
    const red = await pixelsOf(page, ROLES.awake.colour);
    const [top, bottom] = [red[0], red[red.length - 1]];
    const names = [];
    for (const at of ids.keys()) {
      const y = top.y + ((at + 0.5) / ids.length) * (bottom.y - top.y);
      await page.getByLabel("The scene").click({ position: { x: top.x + 10, y } });
      await drawn(page);
      const { name, reason } = await card(page);
      assert.ok(reason.includes(`(${at + 1}.00 m/s against a limit of 0.100 m/s)`), reason);
      names.push(name);
    }
    assert.deepEqual(names.slice(0, 2), ["7", '"7"']);
  });
});

test("the blockers are ranked as the summary ranks them, without a mouse or WebGL", async () => {
  const { file, result } = report("run bridge --steps 1000 --policy island --backend cpu");
  const surveyed = [...result.survey.matchAll(/^  (body \d+) /gm)].map((match) => match[1]);
  const use = async (/** @type {Page} */ page) => {
    const ranked = await page.locator(".blockers li > .link:first-child").allInnerTexts();
    assert.ok(surveyed.length > 0);
    assert.deepEqual(ranked.slice(0, surveyed.length), surveyed);
    await press(page, ranked[0]);
    assert.equal((await card(page)).name, ranked[0]);
    const late = await page.locator(".blockers").innerText();
    await slideTo(page, 20);
    assert.notEqual(await page.locator(".blockers").innerText(), late);
  };
  await visit(file, use, { flags: ["--disable-3d-apis"] });
});

test("a blocker can be clicked while the run plays", async () => {
  const { file } = report(REPLAY, [
    { op: "body", id: "motor", can_sleep: false },
    { op: "step", count: 2000 },
  ]);
  const use = async (/** @type {Page} */ page) => {
    const { x, y } = (await page.locator(".blockers").boundingBox()) ?? assert.fail("no list");
    await page.mouse.click(x + 35, y + 10, { delay: 300 });
    await drawn(page);
    assert.equal((await card(page)).name, "motor");
  };
  await visit(file, use, { playing: true });
});

test("lengths are called metres only if they are", async () => {
  const { file } = report(REPLAY, [
    { op: "world", length_unit: 100 },
    { op: "body", id: 1, velocity: [200, 0, 0] },
    { op: "step" },
  ]);
  await visit(file, async (page) => {
    assert.match(await page.locator(".blockers").innerText(), /\(200 units\/s against/);
  });
});

test("a wake names its step and its first cause, which is one click away", async () => {
  const { file } = report(`${REPLAY} --policy island`, [
    FLOOR,
    ...["low", "middle", "high"].map((id, y) => ({ op: "body", id, position: [0, y, 0] })),
    { op: "body", id: "ball", position: [-1, 0, 0], velocity: [5, 0, 0] },
    { op: "link", id: 1, a: "low", b: "floor" },
    { op: "link", id: 2, a: "middle", b: "low" },
    { op: "link", id: 3, a: "high", b: "middle" },
    { op: "step", count: 99 },
    { op: "link", id: 4, a: "ball", b: "low" },
    { op: "step", count: 20 },
  ]);
  await visit(file, async (page) => {
    await findBody(page, "high");
    const story = await page.locator(".wake").innerText();
    assert.match(story, /^Last wake, at step 100: it woke along with its island, through low.\n/);
    assert.match(story, /First cause, at step 100: low (was struck by|gained a link to) ball.$/);
    await page.locator(".wake").getByText("step 100").last().click();
    assert.deepEqual([await stepsShown(page), (await card(page)).name], [[100], "low"]);
    await press(page, "ball");
    assert.equal((await card(page)).name, "ball");
  });
});

test("the chosen body shows through others, and supports say what they are", async () => {
  const { file } = report(REPLAY, [
    FLOOR,
    { op: "body", id: "lift", kind: "kinematic" },
    { op: "body", id: "shell", radius: 2, asleep: true },
    { op: "body", id: "pearl", radius: 0.5, asleep: true },
    { op: "step" },
  ]);
  await visit(file, async (page) => {
    assert.equal((await pixelsOf(page, SELECTED)).length, 0);
    await findBody(page, "pearl");
    assert.ok((await pixelsOf(page, SELECTED)).length > 100);
    for (const [name, kind] of Object.entries({ floor: "static", lift: "kinematic" })) {
      await findBody(page, name);
      assert.match((await card(page)).reason, RegExp(`^It is ${kind}:`));
    }
  });
});

test("a search forgives case and accents, and suggests names", async () => {
  const ids = ["body 65", "body 650", "body 6500", "café", "cafeteria"];
  const { file } = report(REPLAY, [...ids.map((id) => ({ op: "body", id })), { op: "step" }]);
  await visit(file, async (page) => {
    const typed = { 650: "body 650", "Body 650": "body 650", cafe: "café", TERIA: "cafeteria" };
    for (const [text, name] of Object.entries(typed)) {
      await findBody(page, text);
      assert.equal((await card(page)).name, name);
    }
    await findBody(page, "caf");
    assert.deepEqual(await page.locator("#suggestions li").allInnerTexts(), ids.slice(3));
    await page.getByLabel("Body").press("Enter");
    await drawn(page);
    assert.equal((await card(page)).name, "café");
    await findBody(page, "tea");
    assert.ok(await page.getByText("No body has such a name").isVisible());
  });
});

test("on small screens nothing overlaps, and one step can be chosen", async () => {
  const { file } = report("compare stacks --bodies 20 --steps 50 --backend cpu");
  await visit(file, async (page) => {
    for (const [width, height] of [
      [390, 800],
      [800, 600],
      [1280, 720],
    ]) {
      await page.setViewportSize({ width, height });
      await slideTo(page, 30);
      await findBody(page, "3");
      const parts = ".view > *, .playback > header > *, .figures > *, .legend > *";
      const faults = await page.locator(parts).evaluateAll((nodes) =>
        nodes
          .filter((node) => {
            const box = node.getBoundingClientRect();
            const overlaps = nodes.some((other) => {
              const { left, right, top, bottom } = other.getBoundingClientRect();
              const across = Math.min(right, box.right) - Math.max(left, box.left);
              const down = Math.min(bottom, box.bottom) - Math.max(top, box.top);
              return across > 1 && down > 1 && !other.contains(node) && !node.contains(other);
            });
            return overlaps || box.right > innerWidth + 1;
          })
          .map((node) => node.outerHTML.slice(0, 60)),
      );
      assert.deepEqual(faults, [], `${width} pixels wide`);
      await page.evaluate(() => scrollTo(0, 0));
      const slider = await page.getByRole("slider").boundingBox();
      assert.ok(slider && slider.y + slider.height <= height, "the slider is below the fold");
      for (const name of ["One step on", "One step on", "One step back"]) await press(page, name);
      assert.deepEqual(await stepsShown(page), [31, 31]);
    }
  });
});

test("a sleeper that Rapier still simulates is not drawn as skipped", async () => {
  const { file, result } = report("run stacks --bodies 20 --steps 60 --backend cpu");
  await visit(file, async (page) => {
    const counts = () => Promise.all(["unfrozen", "asleep"].map((state) => count(page, state)));
    // Rapier parks an island one step after the evaluator has let it sleep.
    await slideTo(page, result.settled_step);
    assert.deepEqual(await counts(), [20, 0]);
    assert.ok((await pixelsOf(page, ROLES.unfrozen.colour)).length > 50);
    await press(page, "One step on");
    assert.deepEqual(await counts(), [0, 20]);
    assert.equal((await pixelsOf(page, ROLES.unfrozen.colour)).length, 0);
  });
});

test("a GPU scene has its figures, blockers and islands, and a grain's wake its step and cause", async () => {
  const { file, result } = report("run pour --bodies 200 --steps 150");
  assert.ok(result.wakes > 0);
  await visit(file, async (page) => {
    assert.equal(await count(page, "awake"), result.awake);
    assert.equal(await figure(page, "wakes"), String(result.wakes));
    const byState = await picture(page);
    await page.getByLabel("Colour by").selectOption("island");
    assert.ok(!byState.equals(await picture(page)));
    await page.locator(".blockers .link").first().click();
    await drawn(page);
    assert.equal((await card(page)).state, "awake");

    await slideTo(page, 1);
    await press(page, "Next wake");
    assert.ok((await stepsShown(page))[0] > 1);
    await slideTo(page, 150);
    let story = "";
    for (let number = 199; !story && number >= 0; number--) {
      await findBody(page, `body ${number}`);
      story = await page.locator(".wake").innerText();
    }
    assert.match(story, /^Last wake, at step \d+: it [a-z ]+\./);
    assert.doesNotMatch((await card(page)).reason, /in all/);
  });
});

test("the list of first causes counts what the bodies' cards say", async () => {
  const hit = (/** @type {string} */ a) => [
    { op: "step", count: 40 },
    { op: "link", id: 9, a, b: "low" },
    { op: "step" },
    { op: "unlink", id: 9 },
  ];
  const { file } = report(`${REPLAY} --policy island`, [
    FLOOR,
    ...["low", "high"].map((id, y) => ({ op: "body", id, position: [0, y, 0] })),
    ...["ball", "box"].map((id) => ({ op: "body", id, can_sleep: false })),
    { op: "link", id: 1, a: "low", b: "floor" },
    { op: "link", id: 2, a: "high", b: "low" },
    ...["ball", "ball", "ball", "box", "box"].flatMap(hit),
  ]);
  await visit(file, async (page) => {
    const lines = await page.locator(".causes li").allInnerTexts();
    const counts = lines.map((line) => line.match(/^(\w+) is the first cause .* of (\d+) wakes/));
    assert.deepEqual(
      counts.map((match) => match?.slice(1).join()),
      ["ball,6", "box,4"],
    );
  });
});

test("a name that is typed exactly opens that body", async () => {
  const ids = ["café", "cafe", "Crate", "crate"];
  const { file } = report(REPLAY, [...ids.map((id) => ({ op: "body", id })), { op: "step" }]);
  await visit(file, async (page) => {
    for (const name of ids) {
      await findBody(page, name);
      assert.equal((await card(page)).name, name);
    }
  });
});

test("a search for a body that was left out says so", async () => {
  const crowd = Array.from({ length: 11_003 }, (_, id) => ({ op: "body", id, asleep: true }));
  const { file } = report(REPLAY, [...crowd, { op: "step" }]);
  const use = async (/** @type {Page} */ page) => {
    await findBody(page, "11002");
    assert.match(await page.locator("#suggestions").innerText(), /one of the 3 that were left out/);
  };
  await visit(file, use, { flags: ["--disable-3d-apis"] });
});

test("a link to a wake whose step was thinned out still tells of that wake", async () => {
  const { file } = report(REPLAY, [
    ...["a", "b"].map((id) => ({ op: "body", id, can_sleep: false })),
    { op: "body", id: "box", asleep: true },
    { op: "step", count: 3000 },
    { op: "wake", id: "box" },
    { op: "step", count: 3000 },
  ]);
  await visit(file, async (page) => {
    await findBody(page, "box");
    await press(page, "step 3,001");
    const note = await page.locator(".missed").innerText();
    assert.match(note, /^Step 3,001 was thinned out, so this is step 3,004\. .*woken by the host/);
  });
});

test("a long list of strays says how many more, and a choice from it shows the card", async () => {
  const ids = Array.from({ length: 25 }, (_, at) => `crate ${at}`);
  const { file } = report(REPLAY, [
    ...ids.map((id) => ({ op: "body", id, radius: 1, asleep: true })),
    { op: "step" },
    ...ids.map((id, at) => ({ op: "state", id, position: [30 - at, 0, 0] })),
    { op: "step" },
  ]);
  await visit(file, async (page) => {
    assert.equal(await page.locator(".strays .more").innerText(), "And 5 more.");
    await page.locator(".strays li").last().getByRole("button").first().click();
    await drawn(page);
    const seen = await page.locator(".card").evaluate((card) => {
      const { x, y, height } = card.getBoundingClientRect();
      const isInView = card.contains(document.elementFromPoint(x + 20, y + height / 2));
      return [isInView, document.activeElement === card];
    });
    assert.deepEqual([(await card(page)).name, seen], ["crate 19", [true, true]]);
  });
});

test("error and slipped are shown and explained", async () => {
  for (const command of ["compare", "run"]) {
    const { file } = report(`${command} stacks --bodies 10 --steps 50 --audit --backend cpu`);
    await visit(file, async (page) => {
      const view = page.locator(".view").last();
      assert.equal(await figure(view, "slipped"), "0");
      const caption = await view.locator(".caption").innerText();
      assert.match(caption, /Slipped is /);
      assert.equal(/Error is /.test(caption), command === "compare");
    });
  }
});

test("a reload keeps the step and the body", async () => {
  const { file } = report("run stacks --bodies 10 --steps 50 --backend cpu");
  await visit(file, async (page) => {
    await slideTo(page, 17);
    await findBody(page, "body 4");
    await page.reload();
    assert.deepEqual([await stepsShown(page), (await card(page)).name], [[17], "body 4"]);
  });
});
