// Takes the README's picture from a real report. ISLESLEEP names the program, CHROMIUM the browser.

import { drawn, report, visit } from "./tests/browser.js";

await visit(report("compare rotor-pile --steps 240 --backend cpu").file, async (page) => {
  await page.setViewportSize({ width: 1380, height: 800 });
  await page.getByText("Reset view").click();
  await drawn(page);
  const path = `${import.meta.dirname}/../docs/images/rotor-pile.png`;
  await page.locator("main").screenshot({ path, style: ".hint { visibility: hidden }" });
});
