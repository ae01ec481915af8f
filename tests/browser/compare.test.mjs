// A comparison in Chromium. The bundled reports are synthetic.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { assertFits, kprof, PHONE, ROOT, withPage } from "./browser.mjs";

const html = kprof("compare", join(ROOT, "reports/demo.kprof"),
  join(ROOT, "reports/demo-tiled.kprof"), "--fail-if", "duration > +5%", "--format", "html");

test("on a phone, the changes show without scrolling", () =>
  withPage(html, { viewport: PHONE }, async (page) => {
    await assertFits(page);
    for (const text of ["-68%", "-75 points"]) {
      const cell = page.locator("td", { hasText: text }).first();
      const box = await cell.boundingBox();
      const frame = await page.locator(".scroll", { has: cell }).first().boundingBox();
      assert.ok(box.x + box.width <= frame.x + frame.width, `${text} is cut off`);
    }
  }));
