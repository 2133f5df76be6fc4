// A node that prints where it found the server, given the options as JSON.
import { findServerBinary } from "../../../streams/server/mod.ts";

const [options = ""] = Deno.args;
console.log("looking");
console.log(await findServerBinary(JSON.parse(options)));
