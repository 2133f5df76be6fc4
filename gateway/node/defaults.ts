export const defaults = { data: ".ganglion", port: 7411, listen: "127.0.0.1", url: "http://127.0.0.1:7411" } as const;
