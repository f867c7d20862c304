// What a batch holds, and how it reaches the device.
//
// Windows resets a GPU that spends two seconds on one piece of work, and other systems have like
// limits. So each command comes with an estimate of its work, and neither a command nor a submit
// gets more than `mostWork`.
import type { Assembled } from './shader.js';

/**
 * Work is counted in loads from a buffer, of up to 16 bytes each. Even if each misses the caches
 * and costs a whole line of 64 bytes, memory of 10 GB/s serves this many in under a second.
 */
export const mostWork = 2 ** 27;
/**
 * This many multiply-adds, on values in registers or workgroup memory, count as one load. So
 * `mostWork` is 17 GFLOP, which a GPU that sustains 50 GFLOP/s does in a third of a second.
 */
export const productsPerLoad = 64;

/** The room for one dispatch's uniforms: a multiple of every device's offset alignment. */
export const uniformBytes = 512;
/** The uniforms start with the dispatch's range of workgroups, padded to this many words. */
export const rangeWords = 4;

/** The workgroups of one launch from `firstGroup` up to `endGroup`. */
export interface Dispatch extends Assembled {
  readonly firstGroup: number;
  readonly endGroup: number;
  readonly work: number;
}

export interface Copy {
  /** With no source, it writes zeros. */
  readonly source: GPUBuffer | undefined;
  readonly from: number;
  readonly target: GPUBuffer;
  readonly to: number;
  readonly bytes: number;
  readonly work: number;
}

export type Command = Dispatch | Copy;

/** The commands that copy the first `bytes` of `source` into `target`, at `offset`. */
export function copies(
  source: Copy['source'],
  target: GPUBuffer,
  bytes: number,
  offset = 0,
): Copy[] {
  const commands: Copy[] = [];
  let from = 0;
  // Even a copy of nothing is made, since the device then checks the buffers.
  do {
    const length = Math.min(16 * mostWork, bytes - from);
    commands.push({ source, from, target, to: offset + from, bytes: length, work: length / 16 });
    from += length;
  } while (from < bytes);
  return commands;
}

/** Cuts `commands` into runs that each make one submit. */
function submitsOf(commands: readonly Command[]): Command[][] {
  const submits: Command[][] = [];
  let work = Infinity;
  for (const command of commands) {
    work += command.work;
    if (work > mostWork) {
      submits.push([]);
      work = command.work;
    }
    submits.at(-1)?.push(command);
  }
  return submits;
}

export class Submitter {
  /** The most workgroups along one dimension of a dispatch. */
  readonly mostWorkgroups: number;
  readonly #pipelines = new Map<string, [GPUComputePipeline, GPUBindGroupLayout]>();

  constructor(private readonly device: GPUDevice) {
    this.mostWorkgroups = device.limits.maxComputeWorkgroupsPerDimension;
  }

  forgetPipelines(): void {
    this.#pipelines.clear();
  }

  /**
   * Runs all of `commands`, or none if the device refuses any. `uniforms` has `uniformBytes` for
   * each dispatch.
   */
  submit(commands: readonly Command[], uniforms: GPUBuffer): void {
    const { device } = this;
    const words = new Uint32Array((commands.length * uniformBytes) / 4);
    const submits = submitsOf(commands);
    const mentionAll = submits.length > 1 ? this.#mentioner(commands, uniforms) : undefined;
    let offset = 0;
    const encoded = submits.map((submit) => {
      const encoder = device.createCommandEncoder();
      mentionAll?.(encoder);
      let pass: GPUComputePassEncoder | undefined;
      for (const command of submit) {
        if ('key' in command) {
          words.set([command.firstGroup, command.endGroup], offset / 4);
          words.set(command.uniforms, offset / 4 + rangeWords);
          pass ??= encoder.beginComputePass();
          this.#dispatch(pass, command, { buffer: uniforms, offset, size: uniformBytes });
          offset += uniformBytes;
        } else {
          pass?.end();
          pass = undefined;
          const { source, from, target, to, bytes } = command;
          if (source) encoder.copyBufferToBuffer(source, from, target, to, bytes);
          else encoder.clearBuffer(target, to, bytes);
        }
      }
      pass?.end();
      return encoder.finish();
    });
    if (offset > 0) device.queue.writeBuffer(uniforms, 0, words, 0, offset / 4);
    for (const commandBuffer of encoded) device.queue.submit([commandBuffer]);
  }

  #pipelineOf({ key, print }: Dispatch): [GPUComputePipeline, GPUBindGroupLayout] {
    let found = this.#pipelines.get(key);
    if (found === undefined) {
      const module = this.device.createShaderModule({ code: print() });
      const compute = { module, entryPoint: 'main' };
      const pipeline = this.device.createComputePipeline({ layout: 'auto', compute });
      found = [pipeline, pipeline.getBindGroupLayout(0)];
      this.#pipelines.set(key, found);
    }
    return found;
  }

  #dispatch(pass: GPUComputePassEncoder, dispatch: Dispatch, uniforms: GPUBufferBinding): void {
    const [pipeline, layout] = this.#pipelineOf(dispatch);
    const resources = [uniforms, ...dispatch.buffers];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, this.device.createBindGroup({ layout, entries }));
    // One dimension may not have room for all the workgroups, so they are laid out in rows.
    const workgroups = dispatch.endGroup - dispatch.firstGroup;
    const rows = Math.ceil(workgroups / this.mostWorkgroups);
    pass.dispatchWorkgroups(Math.ceil(workgroups / rows), rows);
  }

  /**
   * A device refuses a submit that uses a pipeline or buffer which could not be made, but would
   * still run the batch's other submits, and might leave a table half updated. So each submit
   * starts by using them all, to no effect, with the function that this gives.
   */
  #mentioner(commands: readonly Command[], uniforms: GPUBuffer) {
    const pipelines = new Set<GPUComputePipeline>();
    const buffers = new Set([uniforms]);
    for (const command of commands) {
      if ('key' in command) {
        pipelines.add(this.#pipelineOf(command)[0]);
        for (const { buffer } of command.buffers) buffers.add(buffer);
      } else {
        buffers.add(command.target);
      }
    }
    return (encoder: GPUCommandEncoder): void => {
      for (const buffer of buffers) encoder.clearBuffer(buffer, 0, 0);
      const pass = encoder.beginComputePass();
      for (const pipeline of pipelines) pass.setPipeline(pipeline);
      pass.end();
    };
  }
}
