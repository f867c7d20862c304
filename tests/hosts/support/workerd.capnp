# Runs out/index.js as demo/worker/wrangler.toml would. The address of `files` is given at start.
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  # workerd sets no limits, and V8 would size its heap by the machine's memory. With these, a leak in
  # JavaScript ends the process.
  v8Flags = ["--max-old-space-size=32", "--max-semi-space-size=4"],
  services = [
    (name = "files", external = (http = ())),
    (name = "main", worker = (
      compatibilityDate = "2025-09-01",
      modules = [
        (name = "out/index.js", esModule = embed "out/index.js"),
        (name = "strew.wasm", wasm = embed "node_modules/strew/dist/strew.wasm"),
      ],
      bindings = [
        (name = "INDEX_URL", text = "http://files.test/index.safetensors"),
        (name = "BUCKET", r2Bucket = "files"),
      ],
      globalOutbound = "files",
    )),
  ],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
);
