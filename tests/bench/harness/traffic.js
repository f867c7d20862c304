// Counts what a library asks of WebGPU, which means the same on any adapter.

const NOTHING = { dispatches: 0, submits: 0, bytesUp: 0, bytesDown: 0, readbacks: 0 };
const MAP_READ = 1;

export const traffic = { ...NOTHING };

export const resetTraffic = () => Object.assign(traffic, NOTHING);

function before({ prototype }, name, count) {
  const method = prototype[name];
  prototype[name] = function (...args) {
    count.apply(this, args);
    return method.apply(this, args);
  };
}

export function countTraffic() {
  before(GPUComputePassEncoder, 'dispatchWorkgroups', () => traffic.dispatches++);
  before(GPUQueue, 'submit', () => traffic.submits++);
  before(GPUQueue, 'writeBuffer', (_buffer, _offset, data, first = 0, count) => {
    const each = data.BYTES_PER_ELEMENT ?? 1;
    traffic.bytesUp += count === undefined ? data.byteLength - first * each : count * each;
  });
  before(GPUDevice, 'createBuffer', ({ size, mappedAtCreation }) => {
    if (mappedAtCreation) traffic.bytesUp += size;
  });
  before(GPUBuffer, 'mapAsync', function (mode, offset = 0, size = this.size - offset) {
    if (mode === MAP_READ) traffic.readbacks++;
    traffic[mode === MAP_READ ? 'bytesDown' : 'bytesUp'] += size;
  });
}
