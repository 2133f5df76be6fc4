// The service that Restate calls. It runs on Node, from the folder into which the SDK was installed.
import { createServer } from "node:http2";
import { createRequire } from "node:module";
import process from "node:process";

const [installation, port] = process.argv.slice(2);
const restate = createRequire(`${installation}/`)("@restatedev/restate-sdk");

const counter = restate.object({
  name: "counter",
  handlers: {
    async add(context, { value }) {
      const count = (await context.get("count") ?? 0) + 1;
      context.set("count", count);
      context.set("value", value);
      return count;
    },
    count: restate.handlers.object.shared(async (context) => await context.get("count") ?? 0),
  },
});

createServer(restate.createEndpointHandler({ services: [counter] })).listen(Number(port), "127.0.0.1");
