# Runs out/index.js as demo/worker/wrangler.toml would.
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  # With the worker's own 64 MiB cap on tensors, this keeps the isolate within 128 MB.
  v8Flags = ["--max-old-space-size=32"],
  services = [
    (name = "assets", disk = "public"),
    (name = "nowhere", network = (allow = [])),
    (name = "main", worker = (
      compatibilityDate = "2025-09-01",
      modules = [
        (name = "out/index.js", esModule = embed "out/index.js"),
        (name = "strew.wasm", wasm = embed "node_modules/strew/dist/strew.wasm"),
      ],
      bindings = [(name = "ASSETS", service = "assets")],
      globalOutbound = "nowhere",
    )),
  ],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
);
