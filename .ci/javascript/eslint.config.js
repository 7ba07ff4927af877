import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "book/book/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
];
