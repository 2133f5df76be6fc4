// A node that holds the data folder it is given until its standard input ends, or until Ctrl-C.
import { startPrivateServer } from "../../../streams/server/mod.ts";
import { append } from "./fixtures.ts";

const [dataDir = ""] = Deno.args;
const server = await startPrivateServer({ dataDir });

Deno.addSignalListener("SIGINT", async () => {
  console.log(`stored ${await append(server)}`);
  await server.stop();
  console.log(await server.exited);
  Deno.exit();
});
console.log(JSON.stringify(server));
await new Response(Deno.stdin.readable).text();
Deno.exit();
