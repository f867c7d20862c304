// Run with --expose-gc. Prints what forgotten resources hold before and after they are collected.
import { setTimeout } from 'node:timers/promises';
import { add, compile, Graph, init, memory, neg, zeros } from 'strew';

await init();

function graphWithConstant() {
  const graph = new Graph();
  graph.constant('c', new Float32Array(1000));
  return graph;
}

async function forget() {
  graphWithConstant();
  await graphWithConstant().compile({ outputs: 'c' }).runAsync();
  compile((x) => add(x, zeros([1000])))(zeros([1]));
}

// The compiled function must outlive the collections, though only its `async` is held.
const { async: call } = compile((x) => neg(x));
await forget();
const held = memory().bytes;
for (let round = 0; round < 100 && memory().bytes + memory().tensors > 0; round++) {
  globalThis.gc();
  await setTimeout(10);
}
const { tensors, bytes } = memory();
const result = await call([1]);
console.log(JSON.stringify({ held, left: { tensors, bytes }, kept: result.toArray() }));
