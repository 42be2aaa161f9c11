import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc checks this, and knows the browser's globals
      complexity: ["error", 16],
      curly: "error",
      eqeqeq: "error",
      "max-lines": ["error", 600],
      "max-lines-per-function": ["error", 80],
      "no-shadow": "error",
      "no-var": "error",
      "one-var": ["error", "never"],
      "prefer-const": "error",
    },
  },
];
