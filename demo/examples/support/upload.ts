import { type Device, type Tensor, tensor } from 'strew';

/** A tensor of `values` on `device`. */
export async function upload(
  device: Device,
  values: Float32Array,
  shape = [values.length],
): Promise<Tensor> {
  using host = tensor(values, { shape });
  return await host.to(device);
}
