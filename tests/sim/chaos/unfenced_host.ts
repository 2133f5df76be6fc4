/** A chaos host with the fence switched off: it appends whatever has come before, and never doubts its lease. */
import { Lease } from "../../../streams/lease.ts";
import { Stream } from "../../../streams/stream.ts";

const { publish } = Stream.prototype;
Stream.prototype.publish = function (data) {
  return publish.call(this, data);
};

const { keep } = Lease.prototype;
Lease.prototype.keep = function (signal) {
  return keep.call(this, signal).catch(() => {});
};
Object.defineProperty(Lease.prototype, "isCertain", { get: () => true });

await import("../../../sim/chaos/host_main.ts");
