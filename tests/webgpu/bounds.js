// A `GPU` whose shaders record any index that leaves its array. WGSL lets such an access end the
// invocation; the implementations that we test on happen to clamp it, so results would not show it.

const BINDINGS = 'maxStorageBuffersPerShaderStage';
const [COPYABLE_STORAGE, MAPPED_TARGET] = [0x8c, 0x09];
const { defineProperty } = Object;

const shaders = [];
/** For each device that has run a shader since the last check, its record. */
const records = new Map();

/** `code`, with `within` around each index into a buffer, a workgroup's array or the axes. */
function watched(code) {
  const lengths = new Map([['p.axes', code.match(/axes: ?array<vec4u, ?(\d+)/)?.[1]]]);
  for (const [, name] of code.matchAll(/var<storage[^>]*> ?(\w+)/g)) {
    lengths.set(name, `arrayLength(&${name})`);
  }
  for (const [, name, length] of code.matchAll(/var<workgroup> ?(\w+):[^;]*?(\d+)>;/g)) {
    lengths.set(name, length);
  }
  const open = [];
  const body = code.replace(/((?:p\.)?\w*)\[|\]/g, (text, name) => {
    if (text === ']') return open.pop();
    const length = lengths.get(name);
    open.push(length ? `), ${length})]` : ']');
    return length ? `${text}within(u32(` : text;
  });
  return `${body}
    @group(1) @binding(0) var<storage, read_write> strayed: array<atomic<u32>, 3>;
    fn within(index: u32, length: u32) -> u32 {
      if (index >= length) {
        atomicStore(&strayed[0], ${shaders.push(code)});
        atomicStore(&strayed[1], index);
        atomicStore(&strayed[2], length);
      }
      return index;
    }`;
}

/** Replaces a method of `object` with what `change` makes of it. */
function wrap(object, name, change) {
  return defineProperty(object, name, { value: change(object[name].bind(object)) });
}

/** The record takes a binding, of which the library must not know. */
function hideOneBinding(object) {
  const value = {};
  for (const name in object.limits) value[name] = object.limits[name];
  value[BINDINGS]--;
  return defineProperty(object, 'limits', { value });
}

function watchDevice(device) {
  const buffer = device.createBuffer({ size: 12, usage: COPYABLE_STORAGE });
  const entries = [{ binding: 0, resource: { buffer } }];
  let isAlive = true;
  const watchPass = (pass) =>
    wrap(pass, 'setPipeline', (set) => (pipeline) => {
      set(pipeline);
      const layout = pipeline.getBindGroupLayout(1);
      pass.setBindGroup(1, device.createBindGroup({ layout, entries }));
      if (isAlive) records.set(device, buffer);
    });
  const watchEncoder = (encoder) =>
    wrap(encoder, 'beginComputePass', (begin) => () => watchPass(begin()));
  wrap(device, 'createShaderModule', (create) => (given) => create({ code: watched(given.code) }));
  wrap(device, 'createCommandEncoder', (create) => () => watchEncoder(create()));
  wrap(device, 'destroy', (destroy) => () => {
    isAlive = false;
    records.delete(device);
    destroy();
  });
  return hideOneBinding(device);
}

export function watchingBounds(gpu) {
  async function requestAdapter(options) {
    const adapter = await gpu.requestAdapter(options);
    wrap(adapter, 'requestDevice', (request) => async (descriptor) => {
      const wanted = descriptor?.requiredLimits;
      const requiredLimits = { ...wanted, [BINDINGS]: (wanted?.[BINDINGS] ?? 8) + 1 };
      return watchDevice(await request({ ...descriptor, requiredLimits }));
    });
    return hideOneBinding(adapter);
  }
  return { requestAdapter };
}

/** Throws if an index has left its array since the last call. */
export async function assertInBounds() {
  for (const [device, buffer] of records) {
    records.delete(device);
    const staging = device.createBuffer({ size: 12, usage: MAPPED_TARGET });
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(buffer, 0, staging, 0, 12);
    encoder.clearBuffer(buffer);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(1);
    const [shader, index, length] = new Uint32Array(staging.getMappedRange());
    staging.destroy();
    if (shader > 0) throw new Error(`index ${index} of ${length} in\n${shaders[shader - 1]}`);
  }
}
