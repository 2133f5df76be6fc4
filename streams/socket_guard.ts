import { Socket } from "node:net";

// The NATS client removes a socket's listeners before it destroys it. Under Deno a reset that was already on its way
// then becomes an uncaught error, which would end the process whenever a server dies at the wrong moment.
const destroy = Socket.prototype.destroy;
Socket.prototype.destroy = function (this: Socket, error?: Error): Socket {
  if (this.listenerCount("error") === 0) this.on("error", () => {});
  return destroy.call(this, error);
};
