// The part of the suite that runs beside the GPU: in Jest's own process, in Deno, or in a page.

import * as strew from 'strew';
import { checkCases, checkProperties } from './conformance.js';
import { overriding, runScenario } from './scenarios/harness.js';
import { SCENARIOS } from './scenarios/index.js';

let hostGpu = globalThis.navigator?.gpu;

/** In a page there is no `gpu` to give: the library must find it. */
export function start(gpu) {
  hostGpu = gpu ?? hostGpu;
  return strew.init({ gpu });
}

/**
 * Makes the page's GPU the least that WebGPU allows: a device of the compatibility level, with the
 * default limits and no features. Gives what a device of it says of itself.
 */
export async function weakenGpu() {
  const request = hostGpu.requestAdapter.bind(hostGpu);
  const options = { featureLevel: 'compatibility' };
  const sample = await (await request(options)).requestDevice();
  const { limits, features } = sample;
  hostGpu.requestAdapter = async () => overriding(await request(options), { limits, features });
  return { threads: limits.maxComputeInvocationsPerWorkgroup, features: [...features] };
}

export const cases = (text, stride) => checkCases(strew, text, stride);
export const properties = (op, effort) => checkProperties(strew, op, effort);
export const scenario = (topic, title) => runScenario(hostGpu, SCENARIOS[topic][title]);
