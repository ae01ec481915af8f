import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", ".deps/"] },
  js.configs.recommended,
  { files: ["src/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  // Browser tests run in Node, and pass functions to the page.
  { files: ["**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
