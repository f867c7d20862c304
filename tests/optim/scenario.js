// The run whose state lies in samples/. The files are a stored format: never write them again.

export const START = [
  [1, -2, 3],
  [0.5, 0, -0.25],
  [4, 4, 4],
];
export const OPTIONS = { rate: 0.125 };

export function firstSteps(optimizer) {
  optimizer.step([
    [1, 2, 3],
    [-4, 5, -6],
    [0, 0.5, 8],
  ]);
  optimizer.stepRows(
    [2, 0, 2],
    [
      [1, 1, 1],
      [-3, 0, 0.25],
      [2, -1, 7],
    ],
  );
}

export function laterSteps(optimizer) {
  optimizer.stepRows([1], [[0.75, -2, 1]]);
  optimizer.step([
    [0, -1, 2],
    [3, 3, -3],
    [1, 0.125, -8],
  ]);
}
