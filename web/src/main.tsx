import { render } from "preact";

import { takeTokenFromLink } from "./api/token";
import { App } from "./app";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/pages.css";

takeTokenFromLink();
render(<App />, document.body);
