import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

const markup = "/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/";

export default [
  js.configs.recommended,
  ...typescript.configs.strict,
  hooks.configs["recommended-latest"],
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-restricted-syntax": [
        "error",
        {
          selector: `:matches(Identifier, JSXIdentifier)[name=${markup}]`,
          message: "Names come from users' files, and must stay text.",
        },
      ],
    },
  },
];
