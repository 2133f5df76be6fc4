/** Readers of sensor data: whole files for `feed`, and the pieces that other doors share with it. */

export { CellReader } from "./cell.ts";
export { flatten } from "./flatten.ts";
export { parseJson } from "./json/parse.ts";
export { profileOf } from "./profile.ts";
export { Fault, faultOf, type Reading } from "./reading.ts";
export { openRecording, type ReadOptions, type Recording } from "./recording.ts";
export { isSenmlRecord, resolveSenml } from "./senml.ts";
export { dateOrders } from "./time/calendar.ts";
export { timeUnits } from "./time/count.ts";
export { TimeReader } from "./time/reader.ts";
