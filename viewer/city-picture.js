// Takes the README's picture of the demo. It needs pngquant. BINDINGS names the folder that
// scripts/build-browser fills, and CHROMIUM the browser.

import { execFileSync } from "node:child_process";
import { advance, browser, click, openCity } from "./tests/webgpu.js";

const page = await openCity("bodies=9000&stride=40");
await page.locator("canvas").hover();
await page.mouse.wheel(0, -350);
await advance(page, 9);
await click(page, [0.23, -0.33]);
await advance(page, 1);
const input = await page.locator("main").screenshot();
await browser.close();
const path = `${import.meta.dirname}/../docs/images/city.png`;
execFileSync("pngquant", ["--force", "--output", path, "128", "-"], { input });
