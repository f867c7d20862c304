// WebGPU's types as the public API uses them. A user's project may not declare those types, so each
// falls back to `object` there.

type Declared<Name extends string> =
  typeof globalThis extends Record<Name, { prototype: infer Type }> ? Type : object;

export type DeviceHandle = Declared<'GPUDevice'>;
export type BufferHandle = Declared<'GPUBuffer'>;
